import { existsSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Attendance } from '../evidence/presence.ts';
import { isMainOfBare } from '../git/head.ts';
import { hasCommittedSince } from '../git/reflog.ts';
import { readRefs } from '../git/refs.ts';
import { isVisible, type LinkedWorktree, needsRepair, REPAIR, type Repo } from '../git/repo.ts';
import { once } from '../host/async.ts';
import { isWithin } from '../host/files.ts';
import { platform } from '../host/processes.ts';
import { plain, quoted, shellWord } from '../host/text.ts';
import { needsHuman } from '../store/retention.ts';
import type { Session } from '../store/schemas.ts';
import { sessionsIn } from './idle.ts';
import { lockReason, readLock } from './lock-reason.ts';

// A held worktree is never stale, however old. These are the holds that show from outside; its inventory has the rest.

export interface Hold {
  reason: string;
  /** Set where nothing is using it, so a person's word releases it. A `review` is also over once its work has landed. */
  waitsFor?: 'review' | 'answer' | 'files';
}

export type HoldFinder = (worktree: LinkedWorktree) => Promise<Hold | undefined>;

export function heldByProcess(pid: number, doing: string): string {
  return `process ${pid} ${doing} in it; \`ps -fp ${pid}\` shows what it is, and its owner has to end it first`;
}

function missing(worktree: Repo): Hold {
  const { root } = worktree;
  if (needsRepair(root)) return { reason: REPAIR };
  const path = shellWord(plain(root, 1000));
  const remove = `${readLock(worktree) === undefined ? '' : `git worktree unlock ${path} && `}git gate drop ${path}`;
  return {
    waitsFor: 'files',
    reason: existsSync(root)
      ? 'its directory is no longer a worktree of this repository'
      : `deleted, or on a disk that is not here; if it is gone for good, \`${remove}\` forgets it`,
  };
}

/** As on the board, a question or a failure is over once the commits of its session have landed. */
async function endsWithLanding(worktree: Repo, waiting: Session[]): Promise<boolean> {
  const { branch } = await readRefs(worktree);
  for (const session of waiting.filter(({ state }) => state !== 'awaiting'))
    if (session.branch !== branch || !(await hasCommittedSince(worktree, branch, session.startHead))) return false;
  return true;
}

/**
 * `all` is every linked worktree of the clone. What is the same for each of them is looked up once. The processes in
 * `leaving` are about to be ended, and hold nothing.
 */
export function holdFinder(
  { store, presences }: Attendance,
  current: Repo,
  all: LinkedWorktree[],
  leaving: number[] = [],
): HoldFinder {
  const processes = once(() => platform.list());
  const directories = once(async () => [
    ...(await platform.directories((await processes()).flatMap(({ pid }) => (leaving.includes(pid) ? [] : pid)))),
  ]);
  const mounts = once(platform.mountPoints);
  const enclosing = once(() => {
    const paths = new Set<string>();
    for (const { root } of all) for (let at = dirname(root); !paths.has(at); at = dirname(at)) paths.add(at);
    return paths;
  });

  return async (worktree) => {
    if (worktree.gitDir === current.gitDir) return { reason: 'the current worktree' };
    const isThere = isVisible(worktree);
    if (isThere && (await isMainOfBare(worktree))) return { reason: 'the main worktree of a bare repository' };
    const locked = await lockReason(worktree, processes);
    if (locked) return { reason: locked };
    const sessions = sessionsIn(store, presences, worktree);
    if (presences.some(({ session, finished }) => !finished && sessions.includes(session)))
      return { reason: 'a session is open in it' };
    if (!isThere) return missing(worktree);
    if (enclosing().has(worktree.root)) return { reason: 'it holds another worktree' };
    const root = realpathSync.native(worktree.root);
    const mount = mounts().find((path) => isWithin(path, root));
    if (mount) return { reason: `a file system is mounted in it: ${quoted(mount)}` };
    const occupant = (await directories()).find(([, directory]) => isWithin(directory, root));
    if (occupant) return { reason: heldByProcess(occupant[0], 'is running') };
    const waiting = sessions.filter(needsHuman);
    const asking = waiting.find(({ state }) => state !== 'awaiting');
    if (asking) {
      const reason = `its session needs a human; \`git gate show ${shellWord(asking.id)}\` says why`;
      return { reason, waitsFor: (await endsWithLanding(worktree, waiting)) ? 'review' : 'answer' };
    }
    return waiting.length > 0
      ? { reason: 'its work has not landed, and is on the board', waitsFor: 'review' }
      : undefined;
  };
}
