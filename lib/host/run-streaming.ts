import { withDeadline } from './async.ts';
import { spawnTethered } from './exec.ts';
import { randomId } from './hash.ts';
import { platform } from './processes.ts';
import { SECOND } from './units.ts';

export interface StreamOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeout: number;
  /** Gets standard output and standard error as one stream. Nothing of it is kept here. */
  onOutput(text: string): void;
}

/** Signals every process that has this entry in its environment. */
export async function endTagged(tag: string, signal: NodeJS.Signals): Promise<void> {
  const all = await platform.list().catch(() => []);
  for (const { pid } of all.filter((proc) => proc.environment().includes(tag))) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has exited by itself.
    }
  }
}

/** Runs a shell command, and returns its exit code. Nothing that it starts outlives it, not even in a new session. */
export async function runStreaming(command: string, options: StreamOptions): Promise<number | 'timed out'> {
  const { cwd, env, timeout, onOutput } = options;
  const call = randomId();
  const child = spawnTethered('/bin/sh', ['-c', `exec 2>&1\n${command}`], {
    cwd,
    env: { ...env, GIT_GATE_CALL: call },
  });
  child.stdout.setEncoding('utf8').on('data', onOutput);
  const drained = new Promise((resolve) => child.stdout.on('close', resolve));
  const signals: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  let timer: NodeJS.Timeout | undefined;
  let onSignal: NodeJS.SignalsListener = () => {};
  const outcome = await new Promise<number | 'timed out' | NodeJS.Signals>((resolve, reject) => {
    timer = setTimeout(resolve, timeout, 'timed out');
    onSignal = resolve;
    for (const signal of signals) process.on(signal, resolve);
    child.on('exit', (code) => resolve(code ?? 128)).on('error', reject);
  });
  clearTimeout(timer);
  // Closing the tether ends the process group.
  child.stdin.destroy();
  await endTagged(`GIT_GATE_CALL=${call}`, 'SIGKILL');
  for (const signal of signals) process.off(signal, onSignal);
  if (typeof outcome === 'string' && outcome !== 'timed out') {
    process.kill(process.pid, outcome);
    throw new Error(`interrupted by ${outcome}`);
  }
  await withDeadline(drained, SECOND, () => child.stdout.destroy());
  return outcome;
}
