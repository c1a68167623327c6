import { type Repo, topOf } from '../git/repo.ts';
import { childEnvironment } from '../git/run.ts';
import { withDeadline } from '../host/async.ts';
import { exec } from '../host/exec.ts';
import { cliPath } from '../host/self.ts';
import { HOUR } from '../host/units.ts';

// The workers that finish an end and that publish. They outlive this process, which may also wait for them.

/** The build gives each lazily imported chunk a copy of this list, so start a worker and wait for it in the same one. */
const started: Promise<unknown>[] = [];

export function runWorker(args: string[], cwd: string): void {
  // A worker keeps its own deadline.
  const options = { cwd, env: childEnvironment(), shielded: true, timeout: HOUR };
  // The next start or push does whatever a worker did not.
  started.push(exec(process.execPath, [cliPath(), 'worker', ...args], options).catch(() => {}));
}

/**
 * Every publish but that of `sync` starts here. It runs in the main worktree, since a session's own may be removed as
 * the session ends. A bare repository has no `.gitgate` to read `gate.message` from, so there it runs in `worktree`.
 */
export function startPublisher(commonDir: string, worktree?: Repo, args: string[] = []): void {
  const top = topOf(commonDir);
  runWorker(['publish', ...args], (top.root === top.gitDir && worktree ? worktree : top).root);
}

/** Waits, for `limit` at most, for the workers that this process has started. */
export async function workersDone(limit: number): Promise<void> {
  await withDeadline<unknown>(Promise.all(started), limit, () => {});
}
