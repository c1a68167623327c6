import { existsSync, renameSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startSession } from '../helpers/stand-in.js';
import { inWorld } from '../helpers/world.js';
import { assertRestores, branches, collectGarbage, stateOf, withSide } from './fixture.js';

const drop = (repo, ...args) => repo.json('drop', ...args).dropped;

test(
  'a dirty worktree, a loose branch and a worktree whose files are gone are put away unlanded, and come back whole',
  inWorld(async (world) => {
    const { repo, side } = withSide(world);
    const session = startSession(side);
    side.commit({ 'work.txt': 'work' });
    session.declare('ask', '-m', 'Which?');
    await session.end();
    side.write({ 'draft.txt': 'draft', '.env': 'secret', 'node_modules/a/index.js': 'a' });
    const [gone, loose] = ['gone', 'loose'].map((name) => repo.worktree(name));
    const commits = [gone, loose].map((worktree) => worktree.commit({ 'own.txt': worktree.dir }));
    gone.write({ 'staged.txt': 'staged only' });
    gone.git('add', 'staged.txt');
    const before = [side, gone].map(stateOf);
    repo.git('worktree', 'remove', loose.dir);
    renameSync(gone.dir, world.path('unmounted'));

    const commit = '1 commit that has not landed';
    assert.equal(
      drop(repo, 'side', 'gone', 'loose').map(({ losses }) => losses),
      [[commit, '1 uncommitted file'], [commit, "git's record of a worktree whose files are not there"], [commit]],
    );
    drop(repo, '--yes', side.dir, 'side', 'gone', 'loose');
    assert.equal([branches(repo), existsSync(side.dir)], [['main'], false]);
    assert.is(repo.git('worktree', 'list').split('\n').length, 1);
    repo.git('reflog', 'expire', '--expire=now', '--all');
    collectGarbage(repo);

    assertRestores(repo, side, before[0]);
    renameSync(world.path('unmounted'), gone.dir);
    assertRestores(repo, gone, before[1]);
    repo.gate('restore', 'loose');
    assert.equal(repo.git('rev-parse', 'gone', 'loose').split('\n'), commits);
  }),
);

test(
  'the main worktree, a trunk, a live session, a process and a person’s lock are each refused',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    startSession(side);
    const pid = world.orphan('sleep 3600', { cwd: repo.worktree('busy').dir });
    repo.git('worktree', 'lock', repo.worktree('locked').dir);
    repo.git('switch', '-q', '-c', 'here');
    assert.equal(
      drop(repo, 'here', 'main', 'side', 'busy', 'locked').map(({ action, reason }) => `${action}: ${reason}`),
      [
        'keep: the main worktree, a rebase or a bisect has this branch',
        'keep: it is a branch that work lands on',
        'keep: its session is still open. Quit the agent first',
        `keep: process ${pid} is running in it`,
        'keep: locked',
      ],
    );
  }),
);

test.run();
