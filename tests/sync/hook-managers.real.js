import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { PLATFORM } from '../agents/harness/install.js';
import { blocks } from '../helpers/docs.js';
import { CHECKOUT, inWorld } from '../helpers/world.js';
import { gateOk, init, leaveDebt, markersOf, push, said } from './team.js';

const MODULES = join(CHECKOUT, 'tests/agents/clis/node_modules');
const GUARD = 'touch .git/guarded; test ! -f .git/refuse';

/** The manager's own pre-push check still runs and can refuse, and both of the gate's hooks work. */
async function assertBothWork(remote, repo) {
  gateOk(repo, 'sync');
  repo.git('add', '.');
  repo.git('commit', '-q', '-m', 'Add hooks');
  leaveDebt(repo);
  const tells = (...args) => {
    const { code, stdout, stderr } = repo.run('git', args);
    assert.is(code, 0, stderr);
    assert.match(stdout + stderr, '1 uncommitted file');
  };
  tells('push', '--dry-run');
  assert.is(remote.git('ls-tree', 'refs/notes/gate'), '');
  await push(repo);
  assert.is(markersOf(remote)[0].state, 'debt');
  assert.ok(existsSync(repo.path('.git/guarded')));
  repo.write({ '.git/refuse': '' });
  repo.commit({ 'more.txt': 'x' });
  assert.is(repo.run('git', ['push']).code, 1);
  tells('checkout', '-b', 'side');
}

test(
  'husky keeps working, with the lines that init prints',
  inWorld(async (world) => {
    const remote = world.remote();
    const repo = world.clone(remote, 'a');
    repo.run(process.execPath, [join(MODULES, 'husky/bin.js')]);
    const printed = init(repo);
    assert.match(printed, '.husky/pre-push');
    const [prePush, postCheckout] = printed.match(/h=.*/g);
    repo.write({ '.husky/pre-push': `${GUARD}\n${prePush}\n`, '.husky/post-checkout': `${postCheckout}\n` });
    assert.is(repo.git('config', 'core.hooksPath'), '.husky/_');
    assert.not.match(init(repo), 'h=');
    await assertBothWork(remote, repo);
  }),
);

test(
  'doctor says that no hook runs in a worktree that lacks husky, and gate.setup mends that',
  inWorld(async (world) => {
    const remote = world.remote();
    const repo = world.clone(remote, 'a');
    const husky = `${process.execPath} ${join(MODULES, 'husky/bin.js')}`;
    repo.run('sh', ['-c', husky]);
    const [prePush, postCheckout] = init(repo).match(/h=.*/g);
    repo.commit({ '.husky/pre-push': `${prePush}\n`, '.husky/post-checkout': `${postCheckout}\n` });
    gateOk(repo, 'sync');
    const pushIn = async (name) => {
      gateOk(repo, 'run', '--worktree', name, '--', 'git', 'push', '-q', 'origin', name);
      await world.workersDone();
    };
    await pushIn('without');
    assert.equal(markersOf(remote), []);
    repo.git('config', 'gate.setup', husky);
    await pushIn('with');
    assert.ok(markersOf(remote).some(({ branch }) => branch === 'with'));
    const problems = repo.json('doctor').diagnoses.filter(({ subject }) => subject === 'git hooks');
    assert.is(problems.length, 1);
    assert.match(
      `${problems[0].finding} ${problems[0].fix}`,
      /without, which lacks \.husky\/_.*npx husky.*gate\.setup/,
    );
  }),
);

const LEFTHOOK = join(MODULES, `lefthook-${PLATFORM}/bin/lefthook`);

test(
  'the documented lefthook lines run on a push with no files, in any worktree, and doctor asks for them',
  inWorld(async (world) => {
    const remote = world.remote();
    const repo = world.clone(remote, 'a');
    const [documented] = blocks('docs/teams.md', 'yaml');
    const problem = () => repo.json('doctor').diagnoses.find(({ subject }) => subject === 'git pre-push').fix;
    repo.commit({ 'lefthook.yml': documented.replace(/.*files:.*\n/, '').replace(' # {files}', '') });
    repo.run(LEFTHOOK, ['install']);
    init(repo);
    assert.match(problem(), 'replace the git-gate command');
    repo.commit({ 'lefthook.yml': documented });
    assert.is(problem(), undefined);
    await push(repo);
    gateOk(repo, 'sync');
    for (const [index, where] of [repo, repo.worktree('side')].entries()) {
      gateOk(where, 'end');
      await push(where, '-u', 'origin', 'HEAD');
      assert.is(markersOf(remote).length, index + 1);
    }
  }),
);

for (const first of ['lefthook', 'init']) {
  test(
    `lefthook keeps working and can be installed again, when ${first} came first`,
    inWorld(async (world) => {
      const remote = world.remote();
      const repo = world.clone(remote, 'a');
      const install = () => assert.is(repo.run(LEFTHOOK, ['install']).code, 0);
      repo.write({ 'lefthook.yml': `pre-push:\n  commands:\n    guard:\n      run: ${GUARD}\n` });
      if (first === 'init') init(repo);
      install();
      const [, indent, rest] = /^( +)(pre-push:\n[\s\S]*use_stdin: true)/m.exec(init(repo));
      repo.write({ 'lefthook-local.yml': `${rest.replaceAll(`\n${indent}`, '\n')}\n` });
      install();
      assert.not.match(init(repo), 'lefthook');
      await assertBothWork(remote, repo);
      gateOk(repo, 'uninstall');
      assert.not.ok(existsSync(repo.path('.git/hooks/pre-push.old')));
      assert.match(repo.read('.git/hooks/pre-push'), 'lefthook');
    }),
  );
}

for (const first of ['Git LFS', 'init']) {
  test(
    `a push still uploads large files, when ${first} came first`,
    inWorld(async (world) => {
      const remote = world.remote();
      remote.git('lfs', 'install', '--skip-repo');
      const repo = world.clone(`file://${remote.dir}`, 'a');
      if (first === 'Git LFS') repo.git('lfs', 'install');
      init(repo);
      gateOk(repo, 'sync');
      repo.git('lfs', 'track', '*.bin');
      repo.git('add', '.');
      repo.commit({ 'large.bin': 'large content' });
      leaveDebt(repo);
      assert.match(await push(repo), '1 uncommitted file');
      assert.is(markersOf(remote)[0].state, 'debt');
      assert.match(remote.git('show', 'main:large.bin'), 'git-lfs');
      assert.is(world.clone(`file://${remote.dir}`, 'b').read('large.bin'), 'large content');
      assert.match(said(repo, 'checkout', '-b', 'side'), 'git gate');
    }),
  );
}

test.run();
