import { readFileSync, statSync } from 'node:fs';
import { ifPresent } from '../host/files.ts';
import { pathOf } from './layout.ts';
import type { Store } from './records.ts';
import { closedAt, type Session } from './schemas.ts';

// For a hook that can wait, the launcher does not start Node. It leaves a file named KIND.PID, whose time dates the
// hook and whose text is the start of the payload. The next change to the session takes these in and removes them.

export interface DeferredEvent {
  file: string;
  kind: string;
  at: number;
  payload: string;
}

/** How much of a payload is kept. Paths and the start of a prompt lie well within it. */
export const KEPT_BYTES = 8192;

/** How many of a session's hooks may wait at once. */
export const MAX_DEFERRED = 100;

function payloadOf(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    // It has just been taken in, or it is another user's.
    return '';
  }
}

/** Two hooks may fall in one tick of the clock that stamps files. The later one then has the higher pid. */
const pidOf = ({ file }: DeferredEvent): number => Number(file.slice(file.lastIndexOf('.') + 1));

/** Oldest first. Nothing, if the directory that they are left in is gone, so that some may be missing. */
export function deferredEvents({ commonDir, disk }: Store, id: string): DeferredEvent[] | undefined {
  const directory = pathOf(commonDir, 'events', id);
  if (!ifPresent(() => statSync(directory))?.isDirectory()) return undefined;
  return disk
    .list(directory)
    .flatMap((name) => {
      const file = `${directory}/${name}`;
      const stats = statSync(file, { throwIfNoEntry: false });
      const kind = name.slice(0, name.indexOf('.'));
      if (!stats) return [];
      const at = Math.min(stats.mtimeMs, stats.birthtimeMs || Infinity);
      return { file, kind, at, payload: stats.size > 0 ? payloadOf(file) : '' };
    })
    .sort((a, b) => a.at - b.at || pidOf(a) - pidOf(b));
}

/** Makes the launcher start Node for every hook of this session, and leaves a hole in its timeline. Needs no space. */
export function stopDeferring({ commonDir, disk }: Store, id: string): void {
  disk.remove(pathOf(commonDir, 'rules', id));
  disk.removeDirectory(pathOf(commonDir, 'events', id));
}

/** When the session last showed any sign of life. */
export function lastSeen({ commonDir, disk }: Store, session: Session): number {
  // One that was rebuilt from its note has no process to look up. Its next hook, if one comes, opens it again.
  if (!session.openedAt) return closedAt(session) ?? 0;
  const directory = pathOf(commonDir, 'events', session.id);
  const deferred = disk.list(directory).length > 0 && statSync(directory, { throwIfNoEntry: false })?.mtimeMs;
  const heard = closedAt(session) ?? session.activity.marks.at(-1)?.at;
  return Math.round(Math.max(deferred || 0, heard || 0, session.openedAt));
}
