import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { wired } from '../helpers/installed.js';
import { inWorld } from '../helpers/world.js';

test(
  'sixteen sessions that end together in one worktree run git status at most 32 times, and lose no debt',
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const sessions = Array.from({ length: 16 }, () => open());
    sessions[7].turnWith(() => {
      repo.write({ 'left.txt': 'x' });
      repo.git('stash', '-q', '-u');
    });
    const ends = sessions.map((one) =>
      one.shell.start(...one.hookCall('SessionEnd', {}, { GIT_TRACE: world.path('trace') })),
    );
    await Promise.all(ends.map(({ done }) => done));
    await world.workersDone();
    assert.ok(repo.read('../trace').match(/built-in: git status/g).length <= 32);
    for (const one of sessions) await one.kill();
    assert.match(open().inherited, /1 stash that a session made/);
    assert.equal(repo.findings(), { stashes: 1 });
  }),
);

test.run();
