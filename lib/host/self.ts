import { spawn } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { CHILD_VARIABLE } from './exec.ts';
import { shellWord } from './text.ts';

/** The installed executable, behind any links. */
export function cliPath(): string {
  return realpathSync(process.argv[1] ?? '');
}

/** Runs the gate whatever PATH holds: Codex's login shell, for one, resets it. */
export function cliCommand(): string {
  return `${shellWord(process.execPath)} ${shellWord(cliPath())}`;
}

/** When this process started. What happened while Node was loading came after the event that it reports. */
export function processStart(): number {
  return Date.now() - process.uptime() * 1000;
}

/** Starts the gate again as a process that outlives this one. */
export function startWorker(args: string[], cwd: string): void {
  spawn(process.execPath, [cliPath(), ...args], {
    cwd,
    // The worker's repository is the one at `cwd`, whichever git was told of.
    env: { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, [CHILD_VARIABLE]: '1' },
    detached: true,
    stdio: 'ignore',
  })
    // The next start does whatever a worker did not.
    .on('error', () => {})
    .unref();
}
