import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect, runPids, signalAll } from './processes.js';
import { scratchDir } from './scratch.js';

const MARKER = 'AGENT_TEST_RUN';
const SWEEP_ROUNDS = 250;
const SWEEP_PAUSE_MS = 20;

const unswept = new Set();

process.on('exit', () => {
  for (const sweep of unswept) sweep();
});
// Runs are in sessions of their own, out of Ctrl-C's reach, and death by signal would skip the handler above.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));

// Synchronous so that it also works while this process exits. It repeats because a process can fork as we look.
function killEverything(root, marker) {
  for (let round = 0; round < SWEEP_ROUNDS; round++) {
    const pids = runPids(root, marker);
    if (pids.length === 0) return;
    signalAll(pids, 'SIGKILL');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, SWEEP_PAUSE_MS);
  }
  throw new Error(`processes outlived SIGKILL: ${runPids(root, marker).join(', ')}`);
}

/** Starts a command and keeps track of all that descends from it. */
export async function supervise([file, ...args], { cwd, env }) {
  const id = randomUUID();
  // Files, because a process that the agent leaves behind would hold a pipe open.
  const dir = scratchDir('output');
  const logs = [join(dir, 'stdout'), join(dir, 'stderr')];
  const fds = logs.map((path) => openSync(path, 'a'));
  const child = spawn(file, args, { cwd, env: { ...env, [MARKER]: id }, stdio: ['ignore', ...fds], detached: true });
  const root = inspect(child.pid);
  for (const fd of fds) closeSync(fd);
  await once(child, 'spawn');

  function sweep() {
    killEverything(root, `${MARKER}=${id}`);
    unswept.delete(sweep);
  }
  unswept.add(sweep);

  return {
    root,
    sweep,
    ended: once(child, 'exit').then(([code, signal]) => ({ code, signal })),
    output: () => ({ stdout: readFileSync(logs[0], 'utf8'), stderr: readFileSync(logs[1], 'utf8') }),
  };
}
