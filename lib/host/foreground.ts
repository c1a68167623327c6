import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import { codeOf } from './errors.ts';

export interface Ending {
  code: number;
  signal?: NodeJS.Signals;
  /** Why the program could not be started. */
  error?: string;
}

interface ForegroundOptions {
  cwd?: string;
  env: NodeJS.ProcessEnv;
  onSpawn(pid: number): Promise<void>;
}

const FORWARDED: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'];
/** A terminal sends these to the child itself, and a second Ctrl-C makes most agents quit. */
const FROM_KEYBOARD: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT'];

/** Runs a program on this process's terminal. Signals go to it, and from then on no longer end this process. */
export async function runInForeground(
  file: string,
  args: string[],
  { cwd, env, onSpawn }: ForegroundOptions,
): Promise<Ending> {
  const hasTerminal = [0, 1, 2].some(isatty);
  for (const signal of FORWARDED)
    process.on(signal, () => (hasTerminal && FROM_KEYBOARD.includes(signal)) || child.kill(signal));
  const child = spawn(file, args, { cwd, env: cwd ? { ...env, PWD: cwd } : env, stdio: 'inherit' });
  const ending = new Promise<Ending>((resolve) => {
    child.on('exit', (code, signal) =>
      resolve(signal ? { code: 128 + constants.signals[signal], signal } : { code: code ?? 1 }),
    );
    child.on('error', (error) => {
      const missing = codeOf(error) === 'ENOENT';
      resolve({
        code: missing ? 127 : 126,
        error: missing ? `${file} was not found on PATH.` : `cannot run ${file}: ${error.message}`,
      });
    });
  });
  if (child.pid) await onSpawn(child.pid);
  return ending;
}

/** Runs a shell command with no input and all its output on standard error. What it leaves running stays. */
export async function execInherited(command: string, options: Omit<ForegroundOptions, 'onSpawn'>): Promise<number> {
  const [code] = await once(spawn('/bin/sh', ['-c', command], { ...options, stdio: ['ignore', 2, 2] }), 'exit');
  return code ?? 128;
}

/** Dies of the child's signal where that is what a shell looks for, as it does to end a loop at Ctrl-C. */
export function exitLike({ code, signal }: Ending): number {
  if (signal === 'SIGINT' || signal === 'SIGTERM' || signal === 'SIGHUP') {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
  return code;
}
