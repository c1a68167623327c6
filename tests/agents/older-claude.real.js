import { mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { claude } from './harness/drivers/claude.js';
import { commandFor } from './harness/install.js';
import { launch } from './harness/launch.js';
import { FILES } from './hooks.js';
import { BLOCK, DEBT, declareAsTold, leaveFile, STOP, withAgent } from './real.js';

// Claude Code 2.1.300, which knows fewer hook events than the current version.

const older = { ...claude, name: 'claude-old', entry: `claude-code-old/node_modules/${claude.entry}` };
const READY = /for shortcuts/;
const COMPLAINT = /Settings (Warning|Error)|Invalid settings|Unknown hook event|settings issue/i;

/** The repository, for a user who has this version on PATH. */
function withInstalled(repo, driver) {
  const bin = repo.world.path(`${driver.name}-bin`);
  mkdirSync(bin);
  symlinkSync(realpathSync(commandFor(driver)), `${bin}/claude`);
  return repo.with({ PATH: `${bin}:${repo.world.env.PATH}` });
}

async function open(agent, { dir, world }, steps) {
  const run = await launch(older, { cwd: dir, home: world.home, env: world.env, steps, terminal: true });
  agent.runs.push(run);
  return run;
}

for (const flags of [[], ['--shared'], ['--user']])
  test(
    `2.1.300 opens with no warning after init ${flags}, is told of debt and is gated`,
    withAgent('claude', async (agent, world) => {
      const repo = withInstalled(world.repo(), older);
      agent.init(repo, '--govern', ...flags);
      repo.git('add', '-A');
      repo.git('commit', '-q', '--allow-empty', '-m', 'Set up');
      leaveFile(repo);
      const run = await open(agent, repo, [{ sh: 'rm left.txt' }, STOP, declareAsTold('close'), { say: 'An answer.' }]);
      await run.terminal.shows(READY);
      assert.not.match(run.terminal.screen(), COMPLAINT);
      await run.terminal.enter('Begin now.');
      await run.terminal.shows(/An answer/);
      assert.match(run.requests[0], DEBT);
      assert.match(run.requests[2], BLOCK);
      assert.equal(agent.outcome(repo), { state: 'awaiting', proposal: 'close', ready: false });
    }),
  );

test(
  '2.1.300 warns of the hooks that the current version gets, until the fix that doctor prints is run',
  withAgent('claude', async (agent, world) => {
    const plain = world.repo();
    agent.init(withInstalled(plain, claude));
    assert.match(plain.read(FILES.claude), '"Interrupt"');
    await (await open(agent, plain, [])).terminal.shows(COMPLAINT);

    const repo = withInstalled(plain, older);
    const [, fix] = /has old ones.*?`(.*?)`/s.exec(repo.gate('doctor').stdout);
    assert.is(repo.run('sh', ['-c', fix]).code, 0);
    const { terminal } = await open(agent, repo, []);
    await terminal.shows(READY);
    assert.not.match(terminal.screen(), COMPLAINT);
  }),
);

test.run();
