import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { NAMES, STOP, withAgent } from '../agents/real.js';
import { kill } from '../helpers/world.js';
import { gateOk, member, openWork, script } from './team.js';

for (const name of NAMES.filter((agent) => ['claude', 'codex'].includes(agent))) {
  test(
    `${name}: under always, the team has the final state though everything is killed as the agent exits`,
    withAgent(name, async (agent, world) => {
      const remote = world.remote();
      const repo = world.clone(remote, 'container');
      agent.init(repo);
      gateOk(repo, 'sync');
      repo.git('config', 'gate.publish', 'always');
      // Claude Code gives an end hook 1.5 seconds unless its settings ask for more. Codex gives 3 at most.
      script(remote, 'hooks/pre-receive', `sleep ${name === 'claude' ? 2 : 0.3}`);
      const sh = 'git switch -qc topic && git push -q origin topic && echo draft >left.txt';
      const run = await agent.start(repo, [{ sh }, STOP], { unconfined: true });
      const { code, stderr } = await run.exited;
      for (const pid of world.pids()) kill(pid);
      assert.is(code, 0, stderr);
      assert.equal(openWork(member(world, remote, 'teammate')), ['debt topic']);
      assert.ok(remote.notes().find(({ kind }) => kind === 'session').ended);
    }),
  );
}

test.run();
