import { existsSync, readdirSync, renameSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CLI, inWorld } from '../helpers/world.js';
import { after, assertRestores, collectGarbage, onOtherDisk, stateOf, stepping, sweep, withSide } from './fixture.js';

/** The first of these pins the rescued commit, and the second deletes the branch. */
const REF_UPDATE = 'update-ref --no-deref';
const THE_RENAME = 'renameSync \\S+/side ';

test(
  'a file, a commit or a lock that appears after the plan keeps the worktree',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    for (const [run, reason] of [
      ['echo late > late.txt', /uncommitted file/],
      ['git add . && git commit -qm Late', /HEAD moved/],
      ['git worktree lock .', /^locked/],
    ]) {
      // The sweep lock is first taken before the plan, so this waits for the second time.
      const racing = stepping(repo, { before: 'symlinkSync .*sweep.lock', skip: 1, run: `cd ${side.dir} && ${run}` });
      const row = sweep(racing, '--yes', ...(run.startsWith('git') ? ['--rescue'] : [])).side;
      assert.match(row.reason, reason);
      assert.is(side.read('late.txt'), 'late\n');
    }
  }),
);

test(
  'a file, an edit and a commit that get in after the last check are all rescued',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    side.write({ 'node_modules/a.js': 'a' });
    const run = `cd ${side.dir} && git commit -q --allow-empty -m Late && echo HELLO > README.md && echo late > node_modules/late.txt`;
    assert.is(sweep(stepping(repo, { before: THE_RENAME, run }), '--yes').side.deletesBranch, false);
    collectGarbage(repo);
    repo.gate('restore', 'side');
    assert.equal(
      [side.read('README.md'), side.read('node_modules/late.txt'), side.git('log', '-1', '--format=%s')],
      ['HELLO\n', 'late\n', 'Late'],
    );
  }),
);

test(
  'a process that enters the worktree while its rescue is being prepared keeps it',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    const run = `cd ${side.dir} && { sleep 3600 </dev/null >/dev/null 2>&1 & }`;
    assert.match(sweep(stepping(repo, { before: 'spare.json', run }), '--yes').side.reason, 'is running in it');
    assert.equal(repo.json('restore').rescues, []);
  }),
);

test(
  'a landed branch that moves at the last moment is not deleted',
  inWorld((world) => {
    const { repo } = withSide(world);
    const moved = repo.git('commit-tree', '-p', 'main', '-m', 'New', 'main^{tree}');
    const racing = stepping(repo, { before: REF_UPDATE, skip: 1, run: `git branch -f side ${moved}` });
    assert.is(sweep(racing, '--yes').side.deletesBranch, false);
    assert.is(repo.git('rev-parse', 'side'), moved);
  }),
);

test(
  'a killed sweep never touches a new directory at the same path, and can be restored as it is',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    side.write({ '.env': 'secret' });
    const before = stateOf(side);
    stepping(repo, { before: REF_UPDATE, run: 'kill -9 $PPID' }).gate('sweep', '--yes');
    assert.match(repo.gate('restore').stdout, 'unfinished');
    assertRestores(repo, side, before);

    stepping(repo, { before: REF_UPDATE, run: 'kill -9 $PPID' }).gate('sweep', '--yes');
    side.write({ 'new.txt': 'new' });
    assert.match(after(repo).gate('sweep', '--yes').stdout, 'Finished removing');
    assert.equal(readdirSync(side.dir), ['new.txt']);
  }),
);

test(
  'a disk that is unmounted halfway through is waited for',
  inWorld((world) =>
    onOtherDisk(world, (worktreeThere) => {
      const { repo } = withSide(world);
      const far = worktreeThere(repo, 'disk/far');
      far.write({ '.env': 'secret' });
      const before = stateOf(far);
      stepping(repo, { before: 'spawn .* cp -a', run: 'kill -9 $PPID' }).gate('sweep', '--yes');
      const disk = dirname(far.dir);
      renameSync(disk, `${disk}.away`);
      const { code, stdout } = after(repo).gate('sweep', '--yes');
      assert.is(code, 1);
      assert.match(stdout, 'not visible');
      renameSync(`${disk}.away`, disk);
      assert.is(after(repo).gate('sweep', '--yes').code, 0);
      assertRestores(repo, far, before);
    }),
  ),
);

test(
  'a gc in the middle of a restore takes nothing that is staged',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    side.write({ 'README.md': 'staged only' });
    side.git('add', 'README.md');
    side.write({ 'README.md': 'edited' });
    sweep(repo, '--yes', '--rescue');
    stepping(repo, { before: 'renameSync \\S+/git ', run: 'git prune --expire=now' }).gate('restore', 'side');
    assert.is(side.git('show', ':README.md'), 'staged only');
  }),
);

test(
  'sweeps that run at once remove each worktree once',
  inWorld(async (world) => {
    const { repo, side } = withSide(world);
    const worktrees = [side, ...['b', 'c', 'd'].map((name) => repo.worktree(name))];
    for (const worktree of worktrees) worktree.write({ '.env': worktree.dir });
    const before = worktrees.map(stateOf);
    const runs = await Promise.all([1, 2, 3].map(() => after(repo).start(CLI, ['sweep', '--yes']).done));
    for (const { code, stdout, stderr } of runs) assert.is(code, 0, stdout + stderr);
    assert.is(runs.flatMap(({ stdout }) => stdout.match(/\] Removed/g) ?? []).length, 4);
    for (const [index, worktree] of worktrees.entries()) {
      assert.not(existsSync(worktree.dir));
      assertRestores(repo, worktree, before[index]);
    }
  }),
);

test.run();
