import { existsSync, rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Repo } from '../helpers/repo.js';
import { ackRecord, findingRecord, markerRecord, writeLedger } from '../helpers/team-ledger.js';
import { DAY, inWorld, later } from '../helpers/world.js';
import { clearDebt, gateOk, leaveDebt, ledgerTip, member, push, said, script, sharing } from './team.js';

const debtOn = (branch, count = 1) => markerRecord({ branch, findings: [findingRecord('processes', count)] });

/** A clone that has fetched a teammate's debt on the branch `feature`. */
function withTeamDebt(world) {
  const remote = world.remote();
  remote.git('branch', 'feature');
  const repo = member(world, remote, 'a');
  writeLedger(repo, [debtOn('feature')]);
  return repo;
}

/** What entering `feature` from `main` prints. */
const enter = (repo) => said(repo, 'checkout', 'main') + said(repo, 'checkout', 'feature');

test(
  'post-checkout speaks once per change of the debt, with no network',
  inWorld(async (world) => {
    const repo = withTeamDebt(world);
    repo.git('remote', 'set-url', 'origin', world.path('nowhere'));
    assert.match(
      enter(repo),
      'in another clone on "feature", left by "Teammate" with "claude" 2d ago: 1 leftover process',
    );
    assert.is(enter(repo), '');
    writeLedger(repo, [debtOn('feature', 2)]);
    assert.match(enter(repo), '2 leftover processes');
    assert.is(repo.errors(), '');
  }),
);

test(
  'post-checkout starts Node only where it may have something to say',
  inWorld(async (world) => {
    const repo = withTeamDebt(world);
    repo.git('checkout', '-q', '-b', 'quiet');
    const launcher = repo.read('.git/gate-hook');
    repo.write({ '.git/gate-hook': 'echo started >&2' });
    assert.is(said(repo, 'checkout', 'main'), '');
    assert.is(said(repo, 'checkout', 'feature'), 'started\n');
    repo.write({ '.git/gate-hook': launcher });
    assert.match(enter(repo), 'Teammate');
  }),
);

test(
  'acked debt is told once the ack runs out, though no ledger has changed',
  inWorld(async (world) => {
    const repo = withTeamDebt(world);
    const marker = debtOn('feature');
    writeLedger(repo, [marker, ackRecord(marker, marker.findings[0])]);
    assert.is(enter(repo), '');
    assert.match(enter(repo.with(later(6 * DAY))), 'Teammate');
  }),
);

test(
  'post-checkout is quiet for files, rebases and GIT_GATE=0, and speaks for a detached remote branch',
  inWorld(async (world) => {
    const repo = withTeamDebt(world);
    repo.git('update-ref', 'refs/remotes/origin/feature', repo.commit({ theirs: 'x' }));
    for (const backend of ['--merge', '--apply']) {
      repo.git('reset', '-q', '--hard', 'origin/main');
      repo.commit({ ours: 'x' });
      assert.is(said(repo, 'rebase', backend, 'origin/feature'), '');
    }
    assert.is(enter(repo.with({ GIT_GATE: '0' })), '');
    assert.is(said(repo, 'checkout', '--', 'README.md'), '');
    assert.match(said(repo, 'checkout', 'origin/feature'), 'Teammate');
  }),
);

test(
  'a new worktree is told the debt of its branch, and an inherited GIT_DIR misleads no hook',
  inWorld(async (world) => {
    const a = withTeamDebt(world);
    const { code, stderr } = a.run('git', ['worktree', 'add', '-q', world.path('added'), 'feature']);
    assert.is(code, 0);
    assert.match(stderr, 'Teammate');

    const side = a.worktree('side');
    gateOk(a, 'sync');
    a.git('checkout', '-q', '-b', 'work');
    a.commit({ 'work.txt': 'x' });
    gateOk(a, 'start');
    gateOk(a, 'declare', 'merge');
    leaveDebt(side);
    // Git exports GIT_DIR to the hooks of a linked worktree. With it, the main worktree would look dirty.
    assert.match(await push(side, 'origin', 'side'), 'in this worktree on "side"');
    assert.ok(new Repo(world, world.path('remote.git')).notes().some(({ ready }) => ready));
  }),
);

test(
  'a push with --git-dir from inside another clone publishes only the one that pushes',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const b = member(world, remote, 'b');
    for (const repo of [a, b]) gateOk(repo, 'end');
    await push(b.with({ GIT_DIR: a.path('.git') }));
    assert.equal(
      remote.notes().map(({ by }) => by),
      ['User a'],
    );
  }),
);

test(
  "pre-push tells this clone's debt and the pushed branch's, once per change",
  inWorld(async (world) => {
    const repo = withTeamDebt(world);
    repo.git('config', 'gate.publish', 'never');
    assert.is(await push(repo), '');
    const side = repo.worktree('side');
    leaveDebt(side);
    const own = await push(repo);
    assert.match(own, `in "${side.dir}" on "side"`);
    assert.not.match(own, 'Teammate');
    repo.commit({ 'work.txt': 'x' });
    assert.match(await push(repo, 'origin', 'HEAD:feature'), 'Teammate');
    assert.is(await push(repo), '');
    leaveDebt(side, 2);
    assert.match(await push(repo), '2 uncommitted files');
  }),
);

test(
  'gate.prePush = block stops every push until the debt is cleared',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    a.git('config', 'gate.prePush', 'block');
    leaveDebt(a);
    const before = ledgerTip(remote);
    for (const _ of [1, 2]) {
      const { code, stderr } = a.run('git', ['push']);
      assert.is(code, 1);
      assert.match(stderr, /1 uncommitted file\n.*gate.prePush is block/);
    }
    await push(a.with({ GIT_GATE: '0' }));
    assert.is(ledgerTip(remote), before);
    clearDebt(a);
    assert.is(await push(a), '');
  }),
);

test(
  "gate.prePush = block tells of a teammate's debt and lets the push go",
  inWorld(async (world) => {
    const repo = withTeamDebt(world);
    repo.git('config', 'gate.prePush', 'block');
    repo.commit({ 'work.txt': 'x' });
    assert.match(await push(repo, 'origin', 'HEAD:feature'), 'left by "Teammate"');
    assert.is(repo.git('rev-parse', 'origin/feature'), repo.git('rev-parse', 'HEAD'));
  }),
);

test(
  'git hooks run no configured command',
  inWorld(async (world) => {
    const { a } = sharing(world);
    const touch = `touch ${world.path('ran')}`;
    a.git('config', 'gate.probe.command', touch);
    a.git('config', 'gate.nudge', touch);
    leaveDebt(a);
    rmSync(world.path('ran'));
    a.git('checkout', '-q', '-b', 'feature');
    await push(a, 'origin', 'feature');
    assert.not.ok(existsSync(world.path('ran')));
  }),
);

test(
  "the ledger's own push and fetch fire none of the user's hooks",
  inWorld(async (world) => {
    const remote = world.remote();
    const template = world.repo('template', { commit: false });
    const log = `>>${world.path('template/calls')}`;
    script(template, 'hooks/pre-push', `echo push ${log}`);
    script(template, 'hooks/reference-transaction', `grep gate ${log}; exit 0`);
    const a = member(world, remote, 'a', `--template=${template.dir}`);
    gateOk(a, 'sync');
    leaveDebt(a);
    await push(a);
    assert.is(template.read('calls'), 'push\n');
  }),
);

test.run();
