import { lstatSync, readlinkSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { once, sleep } from './async.ts';
import { codeOf } from './errors.ts';
import { ifPresent, removeFile } from './files.ts';
import { livenessOf, type ProcessRef } from './liveness.ts';
import { makeDirectory } from './permissions.ts';
import { findProcess, platform } from './processes.ts';
import { formatDuration, SECOND } from './units.ts';

/** How long a holder that cannot be looked up, such as one in a container, is believed. */
const UNKNOWN_HOLDER_GRACE = 10 * SECOND;

/** Enough of the boot id and the pid namespace to tell whether a pid means the same here. */
const spaceTag = (): string => `${platform.space().boot.slice(0, 8)}${platform.space().namespace.replace(/\D/g, '')}`;

/** Under 60 bytes, so that the link fits in its inode and never touches a disk block. */
const signature = once(async (): Promise<string> => {
  const self = await findProcess(process.pid).catch(() => undefined);
  return self ? `${self.pid} ${self.start} ${spaceTag()}` : `${process.pid}`;
});

function holderProcess(holder: string): ProcessRef | undefined {
  const [pid, start, tag] = holder.split(' ');
  return tag === spaceTag() ? { pid: Number(pid), start: Number(start), ...platform.space() } : undefined;
}

/** A symbolic link is made and filled in one step, so a lock always names its holder. */
function tryTake(path: string, holder: string): boolean {
  try {
    symlinkSync(holder, path);
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

const holderOf = (path: string): string | undefined => ifPresent(() => readlinkSync(path));

async function isAbandoned(path: string, holder: string): Promise<boolean> {
  const liveness = await livenessOf(holderProcess(holder));
  if (liveness !== 'unknown') return liveness === 'gone';
  const taken = ifPresent(() => lstatSync(path).mtimeMs) ?? Date.now();
  return Math.abs(Date.now() - taken) > UNKNOWN_HOLDER_GRACE;
}

/**
 * Runs `work` while no other process holds `path`. The lock of a holder that was killed is broken at once, which
 * libraries that go by a lock's age cannot do.
 */
export async function withLock<T>(path: string, work: () => Promise<T>, patience = 20 * SECOND): Promise<T> {
  const self = await signature();
  makeDirectory(dirname(path));
  let waitingFor: string | undefined;
  let since = 0;
  for (let round = 1; !tryTake(path, self); round++) {
    const holder = holderOf(path);
    if (!holder) continue;
    // Patience runs out on one holder that is stuck, never on a queue that moves.
    if (holder !== waitingFor) [waitingFor, since] = [holder, process.uptime()];
    if ((process.uptime() - since) * SECOND > patience) {
      throw new Error(`process ${holder.split(' ')[0]} has held ${path} for ${formatDuration(patience)}`);
    }
    if (await isAbandoned(path, holder)) {
      // Breakers queue too, or a slow one would break the lock that a fast one has just taken.
      await withLock(`${path}.break`, async () => {
        if (holderOf(path) === holder) removeFile(path);
      });
    } else {
      await sleep(Math.min(round * 2, 60) * (0.5 + Math.random()));
    }
  }
  try {
    return await work();
  } finally {
    if (holderOf(path) === self) removeFile(path);
  }
}
