// node tests/mac/run.js [FILTER…]: builds, and runs the quick tests as on a Mac. On Linux the Mac is simulated.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { UNSHARE } from '../helpers/confined.js';
import { IS_REAL_MAC } from './furnish.js';

const DEFAULT = ['tests/host/', 'process', 'checks/disk', 'tests/sweep/', 'tests/session/'];
const filters = process.argv.length > 2 ? process.argv.slice(2) : IS_REAL_MAC ? [] : DEFAULT;
const options = { cwd: fileURLToPath(new URL('../..', import.meta.url)), stdio: 'inherit' };
const tests = [process.execPath, '--import', 'tsx', 'tests/run.js', ...filters];

// The simulated Mac has its own mounts, where /bin/sh is bash, and its own pids, whose first process reaps orphans.
const boot = 'mount --bind /bin/bash "$(realpath /bin/sh)" && "$@"; exit';
const namespaces = [...UNSHARE, '--pid', '--fork', '--kill-child', '--mount-proc'];
const [file, ...args] = IS_REAL_MAC ? tests : ['unshare', ...namespaces, 'bash', '-c', boot, 'launchd', ...tests];
const env = {
  ...process.env,
  GATE_TEST_MAC: '1',
  ...(!IS_REAL_MAC && { NODE_OPTIONS: `--import ${new URL('skip.js', import.meta.url)}` }),
};

const isBuilt = spawnSync(process.execPath, ['build.js'], options).status === 0;
process.exitCode = isBuilt ? (spawnSync(file, args, { ...options, env }).status ?? 1) : 1;
