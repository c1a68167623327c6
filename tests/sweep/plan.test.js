import { existsSync, mkdirSync, renameSync, symlinkSync, utimesSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Repo } from '../helpers/repo.js';
import { startSession } from '../helpers/stand-in.js';
import { CLI, DAY, inWorld, killed } from '../helpers/world.js';
import { after, assertKept, branches, filesIn, runHint, squash, sweep, withSide } from './fixture.js';

test(
  'with no terminal and no --yes it prints the plan and changes nothing',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    side.commit({ 'work.txt': 'work\n' });
    repo.commit({ 'other.txt': 'other\n' });
    side.write({ '.env': 'x'.repeat(2 * 1024 * 1024), 'node_modules/big.js': 'x'.repeat(3 * 1024 * 1024) });
    const before = filesIn(world.dir);
    const { code, stdout } = after(repo).gate('sweep');
    assert.is(code, 0);
    assert.match(stdout, /^keep +\S+repo +the main worktree$/m);
    assert.match(stdout, /^remove +\S+side +idle for 6d; frees 3 MB, rescues 2 MB; keeps branch side$/m);
    assert.match(stdout, 'Add --yes');
    assert.equal(filesIn(world.dir), before);
  }),
);

test(
  'a terminal is asked, and anything but yes is no',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    const answer = (input) => after(repo).run('script', ['-qec', 'git gate sweep', '/dev/null'], { input }).stdout;
    assert.match(answer('\n'), 'Remove 1 worktree? [y/N]');
    assert.ok(existsSync(side.dir));
    assert.match(answer('y\n'), '[1/1] Removed');
    assert.not(existsSync(side.dir));
  }),
);

test(
  'squashed, rebased and merged work goes after a day with its branch; a new commit after the squash stays',
  inWorld((world) => {
    const { repo } = withSide(world);
    const names = ['squashed', 'rebased', 'merged', 'continued', 'unlanded'];
    const trees = Object.fromEntries(names.map((name) => [name, repo.worktree(name)]));
    for (const name of names) for (const step of [1, 2]) trees[name].commit({ [`${name}.txt`]: `${step}\n` });
    repo.git('merge', '-q', 'merged');
    for (const name of ['squashed', 'continued']) squash(repo, name);
    repo.git('cherry-pick', 'main..rebased');
    trees.continued.commit({ 'continued.txt': '3\n' });

    const removed = (days) =>
      Object.entries(sweep(after(repo, days), '--yes')).flatMap(([name, row]) => (row.rescue ? name : []));
    assert.equal(removed(0.5), []);
    assert.equal(removed(2).sort(), ['merged', 'rebased', 'squashed']);
    assert.equal(removed(6).sort(), ['continued', 'side', 'unlanded']);
    assert.equal(branches(repo), ['continued', 'main', 'unlanded']);
  }),
);

test(
  'the base branch, and a landed branch that another worktree has, are never deleted',
  inWorld((world) => {
    const { repo } = withSide(world);
    repo.git('switch', '-q', '--ignore-other-worktrees', 'side');
    repo.git('worktree', 'add', '-q', world.path('trunk'), 'main');
    const rows = sweep(repo, '--yes');
    assert.ok(rows.side.rescue && rows.trunk.rescue);
    assert.equal(branches(repo), ['main', 'side']);
  }),
);

test(
  'with no base to compare with, age alone nominates and the branch stays',
  inWorld((world) => {
    const { repo } = withSide(world, {}, ['-b', 'trunk']);
    assert.match(after(repo).gate('sweep', '--yes').stderr, 'git config gate.base');
    assert.equal(branches(repo), ['side', 'trunk']);
    assert.not(existsSync(world.path('side')));
  }),
);

test(
  '--older-than and the check’s maxAge move the limit, and bad values are refused',
  inWorld((world) => {
    const { repo } = withSide(world);
    assert.is(sweep(repo, '--older-than', '2w').side.action, 'keep');
    assert.is(sweep(after(repo, 0), '--older-than', '0').side.action, 'remove');
    repo.git('config', 'gate.worktrees.maxAge', '30d');
    assert.is(sweep(repo).side.action, 'keep');
    repo.git('config', 'gate.worktrees.maxAge', 'a month');
    for (const flags of [[], ['--older-than', '5'], ['--purge', '--rescue']]) {
      const { code, stderr } = after(repo).gate('sweep', '--yes', ...flags);
      assert.is(code, 1);
      assert.match(stderr, /a number and a unit|one at a time/);
    }
  }),
);

test(
  'an edit to an ignored file is activity, and a write to a cache is not',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    const recently = new Date(Date.now() + 5 * DAY);
    side.write({ 'node_modules/a.js': '', '.env': '' });
    utimesSync(side.path('node_modules/a.js'), recently, recently);
    assert.is(sweep(repo).side.action, 'remove');
    utimesSync(side.path('.env'), recently, recently);
    assertKept(repo, side, /^active 1d ago/);
  }),
);

test(
  'uncommitted work is kept without --rescue, even where the index hides it',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    repo.git('config', 'status.showUntrackedFiles', 'no');
    side.write({ 'new.txt': 'x', 'README.md': 'edited\n', 'src/a.txt': 'b\n' });
    side.git('update-index', '--assume-unchanged', 'README.md');
    side.git('update-index', '--skip-worktree', 'src/a.txt');
    assertKept(repo, side, /^3 uncommitted files; --rescue/, []);
  }),
);

test(
  'a worktree with no other sign of change is not taken for clean over an edit, a mode, a deletion or a staged file',
  inWorld((world) => {
    const { repo } = withSide(world);
    const changes = {
      edited: 'echo HELLO > README.md',
      executable: 'chmod +x README.md',
      deleted: 'rm src/a.txt',
      staged: 'echo b > src/a.txt && git add . && git write-tree',
      intended: 'touch new.txt && git add -N new.txt',
      reset: 'echo b > src/a.txt && git commit -am Change && git reset --soft HEAD~',
    };
    for (const [name, script] of Object.entries(changes)) repo.worktree(name).run('sh', ['-c', script]);
    const rows = sweep(repo);
    for (const name of Object.keys(changes)) assert.match(rows[name].reason, /^1 uncommitted file;/, name);
    assert.is(rows.side.action, 'remove');
  }),
);

test(
  'the main and the current worktree are held',
  inWorld((world) => {
    const { side } = withSide(world);
    const rows = sweep(side, '--yes');
    assert.equal([rows.repo.reason, rows.side.reason], ['the main worktree', 'the current worktree']);
    assert.ok(rows.side.bytes > 0);
  }),
);

test(
  'a lock holds, and one that names a pid that is gone is explained with the unlock command',
  inWorld(async (world) => {
    const { repo, side } = withSide(world);
    const pid = world.orphan('sleep 3600');
    repo.git('worktree', 'lock', '--reason', `nightly backup (pid ${pid})`, side.dir);
    repo.git('worktree', 'lock', '--reason', 'on a stick\x1b[2J', repo.worktree('mine').dir);
    assert.is(sweep(repo, '--yes').mine.reason, 'locked: "on a stick [2J"');
    assertKept(repo, side, /^locked: /);
    await killed(pid);
    assertKept(repo, side, `\`git worktree unlock ${side.dir}\``);
  }),
);

test(
  'a process holds it, by its directory or by an open file',
  inWorld(async (world) => {
    const { repo, side } = withSide(world);
    const inside = world.orphan('sleep 3600', { cwd: side.path('src') });
    assertKept(repo, side, `process ${inside} is running`);
    await killed(inside);
    const writer = world.orphan(`sleep 3600 3>>${side.path('out.log')}`);
    assertKept(repo, side, `process ${writer} has a file open`);
  }),
);

test(
  'from a sandbox, where processes cannot be seen, nothing is removable',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    assertKept(repo.with({ CODEX_SANDBOX: 'seatbelt' }), side, /^unknown: .*sandbox/);
  }),
);

test(
  'a live, an asking and an awaiting session hold it; a landed review and a close do not',
  inWorld(async (world) => {
    const { repo, side } = withSide(world);
    startSession(side);
    for (const [name, ...declaration] of [
      ['asking', 'ask', '-m', 'Which?'],
      ['review', 'merge'],
      ['closed', 'close'],
    ]) {
      const worktree = repo.worktree(name);
      const session = startSession(worktree);
      if (name === 'review') worktree.commit({ 'work.txt': 'work\n' });
      assert.is(session.declare(...declaration).code, 0);
      await session.end();
    }
    assert.match(sweep(after(repo, 2)).closed.reason, /^declared close/);
    const rows = sweep(repo, '--yes');
    assert.equal(
      [rows.side.reason, rows.asking.reason.split(';')[0], rows.review.reason, rows.closed.action],
      [
        'a session is open in it',
        'its session needs a human',
        'its work has not landed, and is on the board',
        'remove',
      ],
    );
    squash(repo, 'review');
    assert.is(sweep(after(repo, 2), '--yes').review.rescue, 'review');
    assert.equal(repo.notes().filter(({ retired }) => retired).length, 2);
    assert.match(runHint(repo, rows.asking.reason), 'Which?');
  }),
);

test(
  'a dirty worktree nested in an ignored folder keeps the one around it',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    repo.git('worktree', 'add', '-q', side.path('ignored/inner'));
    side.write({ 'ignored/inner/draft.txt': 'draft' });
    assertKept(repo, side, 'it holds another worktree', []);
    assert.is(side.read('ignored/inner/draft.txt'), 'draft');
  }),
);

for (const [name, path, make] of [
  ['a repository in an ignored folder', 'ignored/deep/lib', (world, path) => world.repo(path)],
  ['a repository in a cache', '.venv/src/lib', (world, path) => world.repo(path)],
  ['an untracked repository', 'vendor', (world, path) => world.repo(path)],
  ['a bare repository', 'ignored/lib.git', (world, path) => world.repo(path, { commit: false, init: ['--bare'] })],
  [
    'a worktree of another clone',
    'ignored/x',
    (world, path) => world.repo('x').git('worktree', 'add', world.path(path)),
  ],
]) {
  test(
    `${name} holds it`,
    inWorld((world) => {
      const { repo, side } = withSide(world);
      make(world, `side/${path}`);
      assertKept(repo, side, `it holds another repository: "${path}"`);
    }),
  );
}

test(
  'a worktree on an unmounted disk is reported, never pruned, and whole when the disk is back',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    repo.worktree('other');
    renameSync(side.dir, world.path('unmounted'));
    const rows = sweep(repo, '--yes', '--rescue');
    assert.equal([rows.side.action, rows.other.action], ['keep', 'remove']);
    renameSync(world.path('unmounted'), side.dir);
    assert.is(side.git('status', '--short', '--branch'), '## side');
  }),
);

test(
  'a worktree whose path is a link, or whose index is broken, is kept',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    renameSync(side.dir, world.path('moved'));
    symlinkSync(world.path('moved'), side.dir);
    assertKept(repo, side, 'is a link');
    const broken = repo.worktree('broken');
    repo.write({ '.git/worktrees/broken/index': 'garbage' });
    assertKept(repo, broken, /^unknown: git/);
  }),
);

test(
  'a file system mounted in it holds it',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    for (const path of [side.path('node_modules'), world.path('shared')]) mkdirSync(path);
    new Repo(world, world.path('shared')).write({ 'data.txt': 'data' });
    const inNamespace = (script) => after(repo).run('unshare', ['-rm', 'sh', '-c', script]);
    const mount = `mount --bind ${world.path('shared')} ${side.path('node_modules')}`;
    if (inNamespace(mount).code !== 0) return console.log('skipped: no mount namespace');
    assert.match(inNamespace(`${mount} && ${CLI} sweep --yes`).stdout, 'a file system is mounted in it');
    assert.ok(existsSync(world.path('shared/data.txt')));
  }),
);

test(
  'a question and a ready stay held after the private directory is lost, and a ready after an idle session',
  inWorld(async (world) => {
    const repo = world.repo();
    for (const choice of ['ask', 'merge']) {
      const worktree = repo.worktree(choice);
      const session = startSession(worktree);
      if (choice === 'merge') worktree.commit({ 'work.txt': 'x' });
      session.declare(choice, '-m', 'Which?');
      await session.end();
      if (choice === 'merge') await startSession(worktree).end();
    }
    for (const _ of ['before', 'after']) {
      const { ask, merge } = sweep(repo, '--yes');
      assert.match(`${ask.reason} ${merge.reason}`, /needs a human.*has not landed/);
      assert.is(repo.json('status').sessions.filter(({ needsHuman }) => needsHuman).length, 2);
      repo.run('rm', ['-rf', '.git/gate']);
    }
  }),
);

test(
  "a bare repository's main checkout is held, and the remote's other long-lived branches stay",
  inWorld((world) => {
    const remote = world.remote();
    remote.worktree('checkout', '--checkout').git('switch', '-q', 'main');
    assert.match(sweep(remote).checkout.reason, 'main worktree');
    remote.git('branch', 'develop', 'main');
    const repo = world.clone(remote, 'clone');
    repo.worktree('develop', '-b', 'develop');
    const { action, deletesBranch } = sweep(repo).develop;
    assert.equal([action, deletesBranch], ['remove', false]);
  }),
);

test.run();
