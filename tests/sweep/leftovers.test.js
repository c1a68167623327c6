import { existsSync, readFileSync, rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startSession } from '../helpers/stand-in.js';
import { CLI, inWorld, killed } from '../helpers/world.js';
import {
  after,
  assertKept,
  assertRoundTrip,
  branches,
  collectGarbage,
  runHint,
  squash,
  stepping,
  sweep,
  withSide,
} from './fixture.js';

const startOf = (pid) => Number(readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ')[19]);
const loose = (repo, ...flags) => repo.json('sweep', ...flags).branches.map(({ branch }) => branch);

/** Makes a branch with one commit for each set of files, and leaves it in no worktree. */
function branchWith(repo, name, ...commits) {
  repo.git('switch', '-q', '-c', name);
  for (const files of commits) repo.commit(files);
  repo.git('switch', '-q', 'main');
}

test(
  'an agent’s own lock holds while it lives, and counts for nothing once it is dead or its pid is another’s',
  inWorld(async (world) => {
    const { repo, side } = withSide(world);
    const pid = world.orphan('sleep 3600');
    const lock = (worktree, holder) => repo.git('worktree', 'lock', '--reason', holder, worktree.dir);
    lock(side, `claude session side (pid ${pid} start ${startOf(pid)})`);
    lock(repo.worktree('contained'), `claude agent agent-1 (pid 999999999 start ${startOf(pid)})`);
    lock(repo.worktree('reused'), `claude agent agent-2 (pid ${pid} start ${startOf(pid) + 1e9})`);
    const { side: own, contained, reused } = sweep(repo);
    assert.equal([own.action, contained.action, reused.action], ['keep', 'keep', 'remove']);

    // Another process may have started in the same clock tick as a real one did.
    repo.git('worktree', 'unlock', side.dir);
    lock(side, `claude session side (pid ${pid} start ${startOf(pid) + 1e9})`);
    await killed(pid);
    repo.git('worktree', 'remove', '--force', '--force', world.path('contained'));
    assert.equal(after(repo).findings(), { worktrees: 2 });
    assertRoundTrip(repo, side);
  }),
);

test(
  'landed and empty branches that a finished session made go, and come back after a gc; all others stay',
  inWorld(async (world) => {
    const repo = world.repo();
    const earlier = repo.with({ GIT_COMMITTER_DATE: `${Math.floor(Date.now() / 1000) - 3600} +0000` });
    earlier.git('branch', 'personal');
    const session = startSession(repo);
    for (const name of ['worktree-agent-1', 'worktree-agent-2', 'master']) repo.git('branch', name);
    branchWith(repo, 'unlanded', { 'a.txt': 'a' });
    branchWith(repo, 'fix/done', { 'b.txt': 'first try' });
    const abandoned = repo.git('rev-parse', 'fix/done');
    repo.git('switch', '-q', '-C', 'fix/done', 'main');
    repo.commit({ 'b.txt': 'b' });
    repo.git('switch', '-q', 'main');
    repo.git('config', 'branch.fix/done.description', 'Done');
    squash(repo, 'fix/done');
    assert.equal(loose(after(repo, 0.5), '--older-than', '0'), [], 'its session is still open');
    await session.end();

    assert.equal(loose(repo), []);
    assert.equal(loose(repo, '--landed'), ['fix/done']);
    const stateOfBranch = () => [repo.git('reflog', 'fix/done'), repo.git('config', 'branch.fix/done.description')];
    const before = stateOfBranch();
    assert.match(after(repo, 2).gate('sweep').stdout, '3 branches to remove.');
    assert.is(after(repo, 2).gate('sweep', '--yes').code, 0);
    assert.equal(branches(repo), ['main', 'master', 'personal', 'unlanded']);
    repo.git('reflog', 'expire', '--expire=now', '--all');
    collectGarbage(repo);
    assert.is(repo.gate('restore', 'fix/done').stdout, 'Restored branch fix/done.\n');
    assert.equal(stateOfBranch(), before);
    assert.is(repo.git('show', `${abandoned}:b.txt`), 'first try');

    branchWith(repo, 'worktree-agent-1', { 'c.txt': 'c' });
    assert.is(repo.json('restore', 'worktree-agent-1').branch, 'worktree-agent-1-2');
    assert.is(repo.git('show', 'worktree-agent-1:c.txt'), 'c');
  }),
);

test(
  'a branch that moves during the sweep stays, and a sweep that is killed at any step loses none',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    for (const name of ['moving', 'still']) repo.git('branch', name);
    await session.end();
    const moved = repo.git('commit-tree', '-p', 'main', '-m', 'New', 'main^{tree}');
    stepping(repo, { before: 'update-ref', run: `git branch -f moving ${moved}` }).gate('sweep', '--yes');
    assert.equal(branches(repo), ['main', 'moving']);
    assert.equal(
      repo.json('restore').rescues.map(({ name }) => name),
      ['still'],
    );
    for (let [killAt, wasKilled] = [1, true]; wasKilled; killAt++) {
      assert.is(repo.gate('restore', 'still').code, 0, `step ${killAt}`);
      wasKilled = stepping(repo, { killAt }).run(CLI, ['sweep', '--yes']).signal === 'SIGKILL';
      assert.is(after(repo).gate('sweep', '--yes').code, 0);
      assert.equal(branches(repo), ['main', 'moving']);
    }
  }),
);

test(
  '--landed takes landed work at once, and not what is unlanded, empty or uncommitted, however old',
  inWorld((world) => {
    const { repo } = withSide(world);
    const trees = ['squashed', 'dirty', 'unlanded'].map((name) => repo.worktree(name));
    for (const [index, tree] of trees.entries()) tree.commit({ [`${index}.txt`]: 'work' });
    for (const name of ['squashed', 'dirty']) squash(repo, name);
    trees[1].write({ 'draft.txt': 'draft' });
    branchWith(repo, 'theirs', { 'theirs.txt': 'work' });
    repo.git('merge', '-q', '--no-ff', '--no-edit', 'theirs');
    repo.worktree('reviewed', '-b', 'reviewed').git('reset', '-q', '--hard', 'theirs');
    const taken = (days) =>
      Object.entries(sweep(after(repo, days), '--landed', '--yes')).flatMap(([name, row]) => (row.rescue ? name : []));
    assert.equal(taken(0).sort(), ['reviewed', 'squashed']);
    assert.equal(taken(30), []);
  }),
);

test(
  'gate.teardown runs in the worktree first; if it fails or is not approved, the worktree stays',
  inWorld((world) => {
    const { repo, side } = withSide(world, {
      '.gitgate': '[gate]\nteardown = sh down.sh\n',
      'down.sh': 'test -e .env || { echo no database >&2; exit 3; }; pwd > down.log\n',
    });
    const { reason } = sweep(repo, '--yes').side;
    assert.match(reason, 'not approved');
    repo.run('script', ['-qec', /`(.*)`/.exec(reason)[1], '/dev/null'], { input: 'y\n' });
    assertKept(repo, side, 'gate.teardown failed with exit code 3: "no database"');
    assert.is(after(repo).gate('sweep', '--yes').code, 1);
    side.write({ '.env': '' });
    assert.match(after(repo).gate('sweep').stdout, 'runs gate.teardown first');
    assert.not(existsSync(side.path('down.log')));
    assert.ok(sweep(repo, '--yes').side.rescue);
    repo.gate('restore', 'side');
    assert.is(side.read('down.log'), `${side.dir}\n`);
  }),
);

test(
  'a worktree that was deleted by hand shows a remedy that works',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    repo.git('worktree', 'lock', '--reason', 'claude session side (pid 999999999 start 99999999999)', side.dir);
    rmSync(side.dir, { recursive: true });
    runHint(repo, sweep(repo, '--yes').side.reason.replace('gate drop', 'gate drop --yes'));
    assert.is(sweep(repo).side, undefined);
  }),
);

test(
  'a bare clone with worktrees is swept and restored under safe.bareRepository=explicit',
  inWorld((world) => {
    const bare = world.clone(world.remote(), 'bare.git', '--bare');
    const main = bare.worktree('checkout', '--checkout');
    main.git('switch', '-q', 'main');
    const side = bare.worktree('side');
    side.commit({ 'work.txt': 'work' });
    squash(main, 'side');
    main.commit({ 'other.txt': 'other' });
    main.git('config', '--global', 'safe.bareRepository', 'explicit');
    assert.is(assertRoundTrip(main, side).deletesBranch, true);
  }),
);

test(
  'neither a plan nor a removal asks a file system monitor, which would start a daemon in each worktree',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    side.commit({ 'README.md': 'side\n' });
    squash(repo, 'side');
    repo.commit({ 'README.md': 'later\n' });
    side.write({ '.env': 'secret' });
    repo.git('config', 'core.fsmonitor', `touch ${world.path('asked')}; false`);
    assert.ok(sweep(repo, '--yes').side.landed);
    assert.not(existsSync(world.path('asked')));
    repo.git('status');
    assert.ok(existsSync(world.path('asked')));
  }),
);

test.run();
