import { spawnSync } from 'node:child_process';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CHECKOUT } from '../helpers/world.js';
import { NAMES } from './real.js';

// Needs root, podman, runc and a static busybox. No mount and no process outlives the namespaces.

const asRoot = process.getuid() === 0 ? test : test.skip;
/** The shell stays as the first process, which has to reap the orphans. */
const CONFINED = ['--mount', '--pid', '--fork', '--mount-proc', 'sh', '-c', '"$@"; exit', 'sh'];

for (const name of NAMES.filter((agent) => ['claude', 'codex', 'gemini'].includes(agent)))
  asRoot(`${name}: the scenario with real Podman containers passes`, () => {
    const { status, stdout, stderr } = spawnSync(
      'unshare',
      [...CONFINED, process.execPath, '--import', 'tsx', 'tests/agents/podman-scenario.js'],
      { cwd: CHECKOUT, encoding: 'utf8', env: { ...process.env, AGENTS: name } },
    );
    assert.is(status, 0, stdout + stderr);
    assert.match(stdout, /Passed: +1\b/);
  });

test.run();
