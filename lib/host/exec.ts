import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { trace } from './trace.ts';
import { formatDuration, formatSize, SECOND } from './units.ts';

export interface ExecOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** If the promise rejects, the child gets no input and the call rejects with it. */
  input?: string | Buffer | Promise<string>;
  timeout?: number;
  maxBytes?: number;
  /** Runs in its own process group, so that a signal to ours does not cut it short. */
  shielded?: boolean;
}

export interface ExecResult {
  code: number;
  stdout: Buffer;
  stderr: string;
}

/** Set on everything the gate starts, so that a process check never counts the gate itself. */
export const CHILD_VARIABLE = 'GIT_GATE_CHILD';

/** The `code` of the error for a program that prints more than `maxBytes`. */
export const OUTPUT_LIMIT = 'OUTPUT_LIMIT';

const running = new Set<ChildProcess>();
process.on('exit', () => {
  for (const child of running) child.kill();
});

function collect(child: ChildProcess, name: string, options: ExecOptions): Promise<ExecResult> {
  const { timeout = 30 * SECOND, maxBytes = 256 * 1024 * 1024 } = options;
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let stderr = '';
    const abandon = (error: Error): void => {
      clearTimeout(timer);
      child.kill();
      child.unref();
      for (const stream of child.stdio) stream?.destroy();
      reject(error);
    };
    const timer = setTimeout(() => abandon(new Error(`${name} timed out after ${formatDuration(timeout)}`)), timeout);
    child.on('error', (error) => abandon(new Error(`cannot run ${name}: ${error.message}`)));
    // A child that exits without reading its input says why through its exit code.
    child.stdin?.on('error', () => {});
    child.stdout?.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes)
        abandon(Object.assign(new Error(`${name} printed more than ${formatSize(maxBytes)}`), { code: OUTPUT_LIMIT }));
    });
    child.stderr?.on('data', (chunk: Buffer) => {
      if (stderr.length < 8192) stderr += chunk;
    });
    child.on('close', (code) => {
      clearTimeout(timer);
      running.delete(child);
      trace('ran', `${child.spawnargs.filter((word) => word !== TETHER).join(' ')}, exit code ${code}`);
      resolve({ code: code ?? 128, stdout: Buffer.concat(chunks), stderr });
    });
  });
}

/** Runs a program to its end. Always asynchronous: Codex's sandbox breaks Node's synchronous spawns. */
export function exec(file: string, args: string[], options: ExecOptions = {}): Promise<ExecResult> {
  const child = spawn(file, args, {
    cwd: options.cwd,
    env: options.env,
    detached: options.shielded,
    stdio: [options.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
  });
  if (!options.shielded) running.add(child);
  const result = collect(child, file, options);
  const feed = async (): Promise<void> => {
    try {
      // Awaiting only a promise: ready input goes out before the caller starts its next child.
      const input = options.input instanceof Promise ? await options.input : options.input;
      if (input) child.stdin?.write(input);
    } finally {
      child.stdin?.end();
    }
  };
  return Promise.all([result, feed()]).then(([outcome]) => outcome);
}

/** The watcher ends the whole process group when its stdin closes, which happens even if the gate gets SIGKILL. */
const TETHER = 'exec 3<&0 </dev/null; (read -r _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-';

/** Starts a program with no terminal. Its process group ends when it exits, its stdin is closed or the gate is gone. */
export function spawnTethered(
  file: string,
  args: string[],
  { cwd, env }: Pick<ExecOptions, 'cwd' | 'env'>,
): ChildProcessWithoutNullStreams {
  return spawn('/bin/sh', ['-c', TETHER, 'sh', file, ...args], { cwd, env, detached: true });
}

/** Runs a program that may start others. None of them outlives it, its deadline or the gate. */
export function execTethered(
  file: string,
  args: string[],
  options: Omit<ExecOptions, 'input' | 'shielded'>,
): Promise<ExecResult> {
  return collect(spawnTethered(file, args, options), 'the command', options);
}
