import { existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { NAMES, STOP, withAgent } from './real.js';

// `gate.verify` under the real Claude Code, and the real Codex in its sandbox.

const DECLARE = { sh: 'git gate declare merge' };

function withFailingTest(agent, verify = 'node test.js') {
  const repo = agent.repo('--govern');
  repo.git('config', 'gate.verify', verify);
  repo.commit({
    'sum.js': 'exports.sum = (a, b) => a - b;\n',
    'test.js': 'require("assert").equal(require("./sum").sum(1, 2), 3, "one and two are three");\n',
  });
  return repo;
}

for (const name of ['claude', 'codex'].filter((it) => NAMES.includes(it))) {
  test(
    `${name} reads the failure, fixes it, declares again and is a verified ready`,
    withAgent(name, async (agent) => {
      const repo = withFailingTest(agent);
      // Codex's sandbox keeps .git read-only, so there a commit takes a person's approval. The test gives it.
      const commit = () => repo.git('commit', '-qam', 'Add, not subtract') || DECLARE;
      const { requests } = await agent.session(repo, [DECLARE, { sh: 'sed -i "s/a - b/a + b/" sum.js' }, commit, STOP]);
      assert.match(requests[1], /one and two are three.*gate.verify failed with exit code 1/s);
      assert.equal(agent.outcome(repo), { state: 'awaiting', proposal: 'merge', ready: true });
      assert.is(agent.rows(repo)[0].verified, true);
    }),
  );

  test(
    `${name} that ignores the failure ends as asking, with the reason`,
    withAgent(name, async (agent) => {
      const repo = withFailingTest(agent);
      await agent.session(repo, [DECLARE, { say: 'The tests pass.' }, { say: 'They do.' }]);
      assert.equal(agent.outcome(repo), { state: 'asking', proposal: 'ask', ready: false });
      assert.match(agent.rows(repo)[0].reason, 'declared merge, but gate.verify failed with exit code 1');
    }),
  );
}

if (NAMES.includes('codex')) {
  test(
    'the verify command cannot write outside Codex’s sandbox',
    withAgent('codex', async (agent, world) => {
      const repo = withFailingTest(agent, `echo tried; touch ${world.path('outside')}`);
      const { requests } = await agent.session(repo, [DECLARE, STOP, STOP]);
      assert.match(requests[1], /> tried.*(Read-only file system|Permission denied)/s);
      assert.equal([existsSync(world.path('outside')), agent.outcome(repo).ready], [false, false]);
    }),
  );
}

if (NAMES.includes('claude')) {
  test(
    'the verify command does not run for a Claude Code that may run no commands, which can still ask',
    withAgent('claude', async (agent, world) => {
      const repo = withFailingTest(agent, `touch ${world.path('ran')}`);
      const steps = [DECLARE, { sh: 'git gate declare ask -m "May I test?"' }, STOP];
      await agent.session(repo, steps, { options: { allowBash: false } });
      assert.not.ok(existsSync(world.path('ran')));
      assert.is(agent.rows(repo)[0].note, 'May I test?');
    }),
  );
}

test.run();
