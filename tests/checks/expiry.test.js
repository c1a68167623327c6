import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { wired } from '../helpers/installed.js';
import { DAY, HOUR, inWorld, later } from '../helpers/world.js';

test(
  'a git lock that is young at the end is told hours later, in whichever worktree the next session starts',
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const side = repo.worktree('side');
    await open(side).end();
    const session = open();
    session.turnWith(() => repo.write({ '.git/index.lock': '' }));
    await session.end();
    const soon = open(side);
    assert.equal([repo.marker().state, soon.inherited], ['ok', '']);
    assert.match(open(side, { env: later(3 * HOUR) }).inherited, /1 git lock file older than 10m.*index\.lock/);

    rmSync(repo.path('.git/index.lock'));
    repo.with(later(3 * HOUR)).gate('end');
    assert.match(side.with({ ...later(3 * HOUR), GIT_GATE_DEBUG: '1' }).gate('start').stderr, 'no checks run');
  }),
);

test(
  "a project's lock and a worktree come of age under a green marker too",
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    repo.commit({ '.gitgate': '[gate "jobs"]\nlock = *.lock\n', 'render.lock': '' });
    await open().end();
    assert.match(open(repo, { env: later(3 * DAY) }).inherited, 'render.lock');

    const other = wired({ repo: () => world.repo('other') });
    other.repo.worktree('forgotten');
    await other.open().end();
    assert.match(other.open(other.repo, { env: later(6 * DAY) }).inherited, /1 worktree idle.*forgotten/);
  }),
);

test.run();
