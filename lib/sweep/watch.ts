import { realpathSync } from 'node:fs';
import { requireFullView } from '../evidence/presence.ts';
import type { Landing } from '../git/landed.ts';
import { isVisible, type LinkedWorktree } from '../git/repo.ts';
import { once } from '../host/async.ts';
import { attempt } from '../host/errors.ts';
import { isWithin } from '../host/files.ts';
import { platform } from '../host/processes.ts';
import { type Hold, type HoldFinder, heldByProcess, holdFinder } from '../worktrees/held.ts';
import type { SweepContext } from './context.ts';

/** One look at who is using the worktrees: the process table and the mounts are read once for each. */
export interface Watch {
  holdOf: HoldFinder;
  /** The hold that a process has by an open file. It is the costly one to find. Throws inside a sandbox. */
  openFileIn(worktree: LinkedWorktree): Promise<string | undefined>;
}

export function watchOf(context: SweepContext): Watch {
  const { repo, all, presences, leaving = [] } = context;
  const open = once(async () => {
    await requireFullView(presences);
    return (await platform.openPaths()).filter(([pid]) => pid !== process.pid && !leaving.includes(pid));
  });
  return {
    holdOf: holdFinder(context, repo, all, leaving),
    async openFileIn(worktree) {
      const paths = await open();
      const root = attempt(() => realpathSync.native(worktree.root));
      const user = root && paths.find(([, path]) => isWithin(path, root));
      return user && isVisible(worktree) ? heldByProcess(user[0], 'has a file open') : undefined;
    },
  };
}

/** The hold's reason, unless a person has named the worktree or the review that it waits for is over. */
export function binding({ takes }: SweepContext, hold: Hold | undefined, landing?: Landing): string | undefined {
  const isReleased = takes === 'named' ? hold?.waitsFor : hold?.waitsFor === 'review' && landing;
  return isReleased ? undefined : hold?.reason;
}
