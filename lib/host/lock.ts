import { lstatSync, mkdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { once, sleep } from './async.ts';
import { codeOf } from './errors.ts';
import { ifPresent, removeFile } from './files.ts';
import { livenessOf, type ProcessRef, refOf } from './liveness.ts';
import { findProcess } from './processes.ts';
import { formatDuration, SECOND } from './units.ts';

/** How long a holder that cannot be looked up, such as one in a container, is believed. */
const UNKNOWN_HOLDER_GRACE = 10 * SECOND;

const signature = once(async (): Promise<string> => {
  const self = await findProcess(process.pid).catch(() => undefined);
  return JSON.stringify(self ? refOf(self) : { pid: process.pid });
});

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
  const liveness = await livenessOf(JSON.parse(holder) as ProcessRef);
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
  mkdirSync(dirname(path), { recursive: true });
  let waitingFor: string | undefined;
  let since = 0;
  for (let round = 1; !tryTake(path, self); round++) {
    const holder = holderOf(path);
    if (!holder) continue;
    // Patience runs out on one holder that is stuck, never on a queue that moves.
    if (holder !== waitingFor) [waitingFor, since] = [holder, process.uptime()];
    if ((process.uptime() - since) * SECOND > patience) {
      throw new Error(`process ${JSON.parse(holder).pid} has held ${path} for ${formatDuration(patience)}`);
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
