import { existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { NAMES, STOP, withAgent } from '../agents/real.js';
import { Repo } from '../helpers/repo.js';
import { eventually } from '../helpers/world.js';
import { assertRoundTrip, sweep } from './fixture.js';

if (NAMES.includes('claude'))
  test(
    'claude: the lock on its own worktree holds while it runs, and not once it has exited',
    withAgent('claude', async (agent) => {
      const { world } = agent;
      const repo = world.repo();
      const wait = { sh: `touch ${world.path('waiting')}; until test -e ${world.path('go')}; do sleep 0.1; done` };
      const run = await agent.start(repo, [wait, STOP], { options: { args: ['--worktree', 'x'] } });
      await eventually(() => existsSync(world.path('waiting')));
      assert.match(sweep(repo, '--yes').x.reason, /^locked: "claude session x/);
      repo.run('touch', [world.path('go')]);
      await run.exited;
      assert.match(repo.git('worktree', 'list'), 'locked');
      assert.is(assertRoundTrip(repo, new Repo(world, repo.path('.claude/worktrees/x'))).deletesBranch, true);
    }),
  );

test.run();
