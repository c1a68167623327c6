import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Attendance } from '../evidence/presence.ts';
import type { Repo } from '../git/repo.ts';
import { ifPresent, readText } from '../host/files.ts';
import { DAY } from '../host/units.ts';
import { lastSeen } from '../store/deferred-events.ts';
import { knownWorktreeId } from '../store/identity.ts';
import { readRecord, type Store } from '../store/records.ts';
import { closedAt, type Session } from '../store/schemas.ts';

// The index plays no part: an editor's background `git status` rewrites it.

export const IDLE_AFTER = 5 * DAY;

const modified = (path: string): number | undefined => ifPresent(() => lstatSync(path))?.mtimeMs;

/** `git gc` rewrites reflogs, so the last entry's own time caps the file's. */
function headMoved({ gitDir }: Repo): number {
  const log = join(gitDir, 'logs/HEAD');
  const entry = readText(log)?.trimEnd().split('\n').at(-1);
  if (entry === undefined) return modified(join(gitDir, 'reftable/tables.list')) ?? 0;
  return Math.min(modified(log) ?? 0, Number(/> (\d+) [+-]\d{4}/.exec(entry)?.[1] ?? 0) * 1000);
}

/** The sessions that are open in a worktree, and the one that ended there last. */
export function sessionsIn(store: Store, presences: Attendance['presences'], worktree: Repo): Session[] {
  const id = knownWorktreeId(worktree);
  const lastId = id && readRecord(store, 'marker', id)?.lastSession;
  const last = lastId ? readRecord(store, 'session', lastId) : undefined;
  const open = presences
    .map(({ session }) => session)
    .filter((session) => session.worktree.id === id && closedAt(session) === undefined);
  return last && last.worktree.id === id && closedAt(last) !== undefined ? [...open, last] : open;
}

/**
 * The latest sign of activity that takes no process and no walk to find: the worktree's creation, a move of its HEAD or
 * a hook. Once one is later than `enough`, the rest are not looked for. `examine` adds commits and edits.
 */
export function lastSign({ store, presences }: Attendance, worktree: Repo, enough = Number.POSITIVE_INFINITY): number {
  let latest = modified(`${worktree.root}/.git`) ?? 0;
  if (latest <= enough) latest = Math.max(latest, headMoved(worktree));
  if (latest > enough) return latest;
  const lastEnd = readRecord(store, 'marker', knownWorktreeId(worktree) ?? '')?.lastEnd ?? 0;
  return Math.max(
    latest,
    lastEnd,
    ...sessionsIn(store, presences, worktree).map((session) => lastSeen(store, session)),
  );
}
