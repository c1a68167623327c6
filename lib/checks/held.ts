import { join } from 'node:path';
import { isVisible, type LinkedWorktree, linkedWorktrees, type Repo } from '../git/repo.ts';
import type { Change } from '../git/status.ts';
import { once } from '../host/async.ts';
import { isWithin, readText } from '../host/files.ts';
import { platform } from '../host/processes.ts';
import { quoted } from '../host/text.ts';
import { needsHuman } from '../ledger/retention.ts';
import type { Scene } from './check.ts';
import { sessionsIn } from './idle.ts';

export type HoldFinder = (worktree: LinkedWorktree, changes: Change[]) => Promise<string | undefined>;

/** Tells why a linked worktree is held, which means that it is never stale, however old. */
export function holdFinder({ store, presences }: Pick<Scene, 'store' | 'presences'>, current: Repo): HoldFinder {
  const all = once(() => linkedWorktrees(current.commonDir));
  const directories = once(async () => platform.directories((await platform.list()).map(({ pid }) => pid)));

  return async (worktree, changes) => {
    if (!isVisible(worktree)) return 'not visible from here';
    if (worktree.gitDir === current.gitDir) return 'the current worktree';
    const lock = readText(join(worktree.gitDir, 'locked'));
    if (lock !== undefined) return `locked${lock.trim() && `: ${quoted(lock.trim())}`}`;
    const sessions = sessionsIn(store, presences, worktree);
    if (presences.some(({ session, finished }) => !finished && sessions.includes(session)))
      return 'a session is open in it';
    if (sessions.some(needsHuman)) return 'its session awaits an answer or a review';
    if (all().some(({ root }) => root !== worktree.root && isWithin(root, worktree.root)))
      return 'it holds another worktree';
    if (changes.some(({ path }) => path.endsWith('/'))) return 'it holds another repository';
    const occupant = [...(await directories())].find(([, directory]) => isWithin(directory, worktree.root));
    return occupant && `process ${occupant[0]} is running in it`;
  };
}
