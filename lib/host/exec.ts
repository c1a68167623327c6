import type { ChildProcess, ChildProcessWithoutNullStreams, SpawnOptions } from 'node:child_process';
import { childProcess } from './built-ins.ts';
import { codeOf } from './errors.ts';
import { trace } from './trace.ts';
import { formatDuration, formatSize, SECOND } from './units.ts';

export interface ExecOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer;
  timeout?: number;
  maxBytes?: number;
  /** Runs in its own process group, so that a signal to ours does not cut it short. */
  shielded?: boolean;
  /**
   * This process does nothing else meanwhile. That spares it the streams, which cost more than a quick program does.
   * The program must not wait for the end of its input, since Codex's sandbox lets no blocking call signal that.
   */
  blocking?: boolean;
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

const TIMEOUT = 30 * SECOND;
const MAX_BYTES = 256 * 1024 * 1024;

const timedOut = (name: string, timeout: number): Error =>
  new Error(`${name} timed out after ${formatDuration(timeout)}`);
const tooWordy = (name: string, maxBytes: number): Error =>
  Object.assign(new Error(`${name} printed more than ${formatSize(maxBytes)}`), { code: OUTPUT_LIMIT });
const unstartable = (name: string, error: Error): Error => new Error(`cannot run ${name}: ${error.message}`);

function traceExit(words: string[], code: number | null): void {
  trace('ran', `${words.filter((word) => word !== TETHER).join(' ')}, exit code ${code}`);
}

function collect(child: ChildProcess, name: string, options: ExecOptions): Promise<ExecResult> {
  const { timeout = TIMEOUT, maxBytes = MAX_BYTES } = options;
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
    const timer = setTimeout(() => abandon(timedOut(name, timeout)), timeout);
    child.on('error', (error) => abandon(unstartable(name, error)));
    // A child that exits without reading its input says why through its exit code.
    child.stdin?.on('error', () => {});
    child.stdout?.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes) abandon(tooWordy(name, maxBytes));
    });
    child.stderr?.on('data', (chunk: Buffer) => {
      if (stderr.length < 8192) stderr += chunk;
    });
    child.on('close', (code) => {
      clearTimeout(timer);
      running.delete(child);
      traceExit(child.spawnargs, code);
      resolve({ code: code ?? 128, stdout: Buffer.concat(chunks), stderr });
    });
  });
}

/** Runs a program to its end. */
export async function exec(file: string, args: string[], options: ExecOptions = {}): Promise<ExecResult> {
  const { cwd, env, input, shielded, timeout = TIMEOUT, maxBytes = MAX_BYTES } = options;
  const how: SpawnOptions = {
    cwd,
    env,
    detached: shielded,
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
  };
  if (!options.blocking) {
    const child = childProcess().spawn(file, args, how);
    if (!shielded) running.add(child);
    const result = collect(child, file, options);
    child.stdin?.end(input);
    return result;
  }
  const { pid, status, stdout, stderr, error } = childProcess().spawnSync(file, args, {
    ...how,
    input,
    timeout,
    maxBuffer: maxBytes,
  });
  if (codeOf(error) === 'ETIMEDOUT') throw timedOut(file, timeout);
  if (codeOf(error) === 'ENOBUFS') throw tooWordy(file, maxBytes);
  // Any other error of a program that ran is about its input, and its exit code says what matters.
  if (error && !pid) throw unstartable(file, error);
  traceExit([file, ...args], status);
  return { code: status ?? 128, stdout, stderr: stderr.toString() };
}

/** The watcher ends the whole process group when its stdin closes, which happens even if the gate gets SIGKILL. */
const TETHER = 'exec 3<&0 </dev/null; (read -r _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-';

/** Starts a program with no terminal. Its process group ends when it exits, its stdin is closed or the gate is gone. */
export function spawnTethered(
  file: string,
  args: string[],
  { cwd, env }: Pick<ExecOptions, 'cwd' | 'env'>,
): ChildProcessWithoutNullStreams {
  return childProcess().spawn('/bin/sh', ['-c', TETHER, 'sh', file, ...args], { cwd, env, detached: true });
}

/** Runs a program that may start others. None of them outlives it, its deadline or the gate. */
export function execTethered(
  file: string,
  args: string[],
  options: Omit<ExecOptions, 'input' | 'shielded'>,
): Promise<ExecResult> {
  return collect(spawnTethered(file, args, options), 'the command', options);
}
