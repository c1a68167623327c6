import { utimesSync } from 'node:fs';
import { basename } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startSession } from '../helpers/stand-in.js';
import { DAY, inWorld } from '../helpers/world.js';
import { after, filesIn, sweep, withSide } from '../sweep/fixture.js';

function idle(repo, command = 'check') {
  const finding = after(repo)
    .json(command)
    .findings.find(({ check }) => check === 'worktrees');
  return finding?.items.map((path) => basename(path)).sort() ?? [];
}

function editYesterday(worktree, name) {
  const yesterday = new Date(Date.now() + 5 * DAY);
  worktree.write({ [name]: 'edited' });
  utimesSync(worktree.path(name), yesterday, yesterday);
}

test(
  'the check and sweep agree on what is idle and what is held, and the check writes nothing',
  inWorld(async (world) => {
    const { repo } = withSide(world);
    editYesterday(repo.worktree('edited'), 'README.md');
    editYesterday(repo.worktree('configured'), '.env');
    repo.git('worktree', 'lock', repo.worktree('locked').dir);
    world.repo(`${basename(repo.worktree('nesting').dir)}/ignored/lib`);
    repo.worktree('dirty').write({ 'draft.txt': 'old' });
    for (const name of ['review', 'reviewed']) {
      const session = startSession(repo.worktree(name));
      session.repo.commit({ [name]: name });
      session.declare('merge');
      await session.end();
    }
    repo.git('merge', '-q', 'reviewed');

    assert.equal(repo.findings(), {});
    const before = filesIn(world.dir);
    const expected = ['dirty', 'reviewed', 'side'];
    assert.equal(idle(repo), expected);
    assert.equal(filesIn(world.dir), before);
    const plan = Object.entries(sweep(repo, '--rescue'));
    assert.equal(plan.flatMap(([name, { action }]) => (action === 'remove' ? name : [])).sort(), expected);
  }),
);

test(
  'a sweep clears the finding from whichever marker carries it',
  inWorld((world) => {
    const { repo } = withSide(world);
    const { stdout } = after(repo).gate('end');
    assert.match(stdout, /1 worktree idle.*`git gate sweep`/s);
    sweep(repo.worktree('other'), '--yes');
    const markers = repo.notes().filter(({ kind }) => kind === 'marker');
    assert.equal(
      markers.map(({ state }) => state),
      ['ok', 'ok'],
    );
  }),
);

test(
  'an end notices an edit to a worktree that it had found idle',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    assert.equal(idle(repo, 'end'), ['side']);
    editYesterday(side, '.env');
    assert.equal(idle(repo, 'end'), []);
  }),
);

test(
  'an end examines only a few of many, and reaches each in turn',
  inWorld((world) => {
    const { repo } = withSide(world);
    for (let number = 0; number < 15; number++) editYesterday(repo.worktree(`busy${number}`), '.env');
    assert.ok(idle(repo, 'end').length > 1);
    for (let ends = 0; idle(repo, 'end').length > 1; ends++) assert.ok(ends < 16);
    assert.equal(idle(repo, 'end'), ['side']);
  }),
);

test.run();
