import { lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Repo } from '../git/repo.ts';
import { tryGit } from '../git/run.ts';
import type { Change } from '../git/status.ts';
import { ifPresent, readText } from '../host/files.ts';
import { lastSeen } from '../ledger/heartbeat.ts';
import { knownWorktreeId } from '../ledger/identity.ts';
import type { OwnSession } from '../ledger/own.ts';
import { getOwn, type Store } from '../ledger/store.ts';
import type { Scene } from './check.ts';

// The index plays no part: an editor's background `git status` rewrites it.

const modified = (path: string): number | undefined => ifPresent(() => lstatSync(path))?.mtimeMs;

/** `git gc` rewrites reflogs, so the last entry's own time caps the file's. */
function headMoved({ gitDir }: Repo): number {
  const log = join(gitDir, 'logs/HEAD');
  const entry = readText(log)?.trimEnd().split('\n').at(-1) ?? '';
  return Math.min(modified(log) ?? 0, Number(/> (\d+) [+-]\d{4}/.exec(entry)?.[1] ?? 0) * 1000);
}

/** The sessions that are open in a worktree, and the one that ended there last. */
export function sessionsIn(store: Store, presences: Scene['presences'], worktree: Repo): OwnSession[] {
  const id = knownWorktreeId(worktree);
  const lastId = id && getOwn(store, 'marker', id)?.lastSession;
  const last = lastId ? getOwn(store, 'session', lastId) : undefined;
  const open = presences
    .map(({ session }) => session)
    .filter(({ place, ended }) => place.id === id && ended === undefined);
  return last && last.place.id === id && last.ended !== undefined ? [...open, last] : open;
}

/** Whether file times alone show activity since `time`, cheapest first. If not, `lastActivity` has the last word. */
export function isActiveSince(
  { store, presences }: Pick<Scene, 'store' | 'presences'>,
  worktree: Repo,
  time: number,
): boolean {
  return (
    (modified(`${worktree.root}/.git`) ?? 0) > time ||
    headMoved(worktree) > time ||
    sessionsIn(store, presences, worktree).some((session) => lastSeen(store, session) > time)
  );
}

/** The time of the last commit, checkout, edit or hook in a worktree. */
export async function lastActivity(
  { store, presences }: Pick<Scene, 'store' | 'presences'>,
  worktree: Repo,
  changes: Change[],
): Promise<number> {
  const commit = await tryGit(worktree, ['rev-list', '-1', '--timestamp', 'HEAD', '--']);
  const editedAt = (path: string): number => modified(path) ?? editedAt(dirname(path));
  return [
    modified(`${worktree.root}/.git`) ?? 0,
    headMoved(worktree),
    (Number.parseInt(commit.stdout.toString(), 10) || 0) * 1000,
    ...changes.map(({ path }) => editedAt(join(worktree.root, path))),
    ...sessionsIn(store, presences, worktree).map((session) => lastSeen(store, session)),
  ].reduce((latest, time) => Math.max(latest, time));
}
