import type { Repo } from '../git/repo.ts';
import { withLock } from '../host/lock.ts';
import { pathOf } from '../store/layout.ts';

/** Runs that start together, and worktrees that are made together, edit the same files. Plan inside the lock. */
export function withInstallLock<T>({ commonDir }: Repo, work: () => Promise<T>): Promise<T> {
  return withLock(pathOf(commonDir, 'lock', 'install'), work);
}
