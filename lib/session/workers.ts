import { type Repo, topOf } from '../git/repo.ts';
import { childEnvironment } from '../git/run.ts';
import { withDeadline } from '../host/async.ts';
import { childProcess } from '../host/built-ins.ts';
import { cliPath } from '../host/self.ts';

// The workers that finish an end, publish and notify. They outlive this process, which may also wait for them.

/** The build gives each lazily imported chunk a copy of this list, so start a worker and wait for it in the same one. */
const started: Promise<unknown>[] = [];
let publishers = 0;

export const hasStartedPublisher = (): boolean => publishers > 0;

/** Resolves when the worker has exited. It keeps its own deadline, and the next start or push does what it did not. */
export function startWorker(args: string[], cwd: string): Promise<unknown> {
  const options = { cwd, env: childEnvironment(), detached: true, stdio: 'ignore' } as const;
  const worker = childProcess().spawn(process.execPath, [cliPath(), 'worker', ...args], options);
  worker.unref();
  return new Promise((resolve) => worker.on('exit', resolve).on('error', resolve));
}

/** Starts a worker that `workersDone` waits for. */
export function runWorker(args: string[], cwd: string): void {
  started.push(startWorker(args, cwd));
}

/**
 * Every publish but that of `sync` starts here. It runs in the main worktree, since a session's own may be removed as
 * the session ends. A bare repository has no `.gitgate` to read `gate.message` from, so there it runs in `worktree`.
 */
export function startPublisher(commonDir: string, worktree?: Repo, args: string[] = []): void {
  const top = topOf(commonDir);
  publishers++;
  runWorker(['publish', ...args], (top.root === top.gitDir && worktree ? worktree : top).root);
}

/** Waits, for `limit` at most, for the workers that this process has started. */
export async function workersDone(limit: number): Promise<void> {
  await withDeadline<unknown>(Promise.all(started), limit, () => {});
}
