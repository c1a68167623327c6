import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import {
  ackRecord,
  FETCHED_REF,
  findingRecord,
  markerRecord,
  sessionRecord,
  teamLedger,
  writeLedger,
} from '../helpers/team-ledger.js';
import { DAY, HOUR, inWorld, later, MINUTE } from '../helpers/world.js';
import { waiting } from './night.js';

const READY = { state: 'awaiting', proposal: 'merge', ready: true, ahead: 1, behind: 0 };
const ago = (time) => Date.now() - time;

/** A clone that has fetched a teammate's branch `topic`, and the teammate's own clone. */
function withTopic(world) {
  const remote = world.remote();
  const theirs = world.clone(remote, 'theirs');
  theirs.git('switch', '-q', '-c', 'topic');
  const head = theirs.commit({ 'topic.txt': 'x' });
  theirs.git('push', '-q', 'origin', 'topic');
  return { theirs, repo: world.clone(remote, 'mine'), claim: sessionRecord({ ...READY, branch: 'topic', head }) };
}

test(
  "a teammate's ready falls when the fetched branch moves",
  inWorld((world) => {
    const { theirs, repo, claim } = withTopic(world);
    writeLedger(repo, [claim]);
    assert.is(repo.session('s1').ready, true);
    theirs.commit({ 'late.txt': 'x' });
    theirs.git('push', '-q', 'origin', 'topic');
    repo.git('fetch', '-q');
    assert.is(repo.session('s1').ready, false);
    assert.match(repo.gate('status').stdout, /lapsed +topic .*Teammate .*not at the commit that was checked/);
  }),
);

test(
  "a teammate's ready falls to uncommitted work seen after it, and not to what it cleared before",
  inWorld((world) => {
    const { repo, claim } = withTopic(world);
    const dirty = (at) => markerRecord({ branch: 'topic', at, findings: [findingRecord('uncommitted', 2)] });
    const readyWith = (...notes) => {
      writeLedger(repo, notes);
      return repo.session('s1').ready;
    };
    assert.is(readyWith(claim, dirty(claim.at - MINUTE)), true);
    assert.is(readyWith(claim, dirty(claim.at + MINUTE)), false);
    assert.is(readyWith({ ...claim, ended: claim.at }, dirty(claim.at - 1)), false);
    assert.is(readyWith(claim, { ...dirty(claim.at + MINUTE), branch: 'other' }), true);
    assert.is(readyWith({ ...claim, flaw: 'dirty' }), false, 'a note that contradicts itself');
  }),
);

test(
  "a teammate's work that was squashed onto the base needs nobody, though their clone has not said so",
  inWorld((world) => {
    const { repo, claim } = withTopic(world);
    const unfetched = { ...claim, id: 's2', worktree: 'w2', branch: undefined, head: '1'.repeat(40) };
    writeLedger(repo, [{ ...claim, ended: claim.at }, unfetched]);
    assert.equal(waiting(repo).sort(), ['s1', 's2']);
    repo.git('merge', '-q', '--squash', 'origin/topic');
    repo.git('commit', '-q', '-m', 'Squash');
    assert.equal(waiting(repo), ['s2']);
    assert.is(repo.session('s1').ready, false);
  }),
);

test(
  "a shallow clone does not miscount a teammate's commits",
  inWorld((world) => {
    const { theirs, claim } = withTopic(world);
    const head = theirs.commit({ 'more.txt': 'x' });
    theirs.git('push', '-q', 'origin', 'topic');
    const ci = world.clone(`file://${world.path('remote.git')}`, 'ci', '--depth=1', '--no-single-branch');
    writeLedger(ci, [{ ...claim, head, ahead: 2 }]);
    assert.match(ci.gate('status').stdout, /ready +topic +\+2 -0/);
  }),
);

test(
  "a teammate's question goes with a later session or with its worktree",
  inWorld((world) => {
    const repo = world.repo();
    const asked = (id, worktree) =>
      sessionRecord({ id, worktree, state: 'asking', at: ago(5 * HOUR), ended: ago(5 * HOUR) });
    writeLedger(repo, [
      asked('followed', 'w1'),
      sessionRecord({ id: 'next', worktree: 'w1' }),
      asked('swept', 'w2'),
      markerRecord({ id: 'w2', retired: true }),
      asked('waits', 'w3'),
    ]);
    assert.equal(waiting(repo), ['waits']);
  }),
);

test(
  "debt is grouped by owner, oldest first, and a vanished clone's stays until it is acked",
  inWorld((world) => {
    const repo = world.repo();
    const owing = (by, id, days, fields) =>
      markerRecord({
        by,
        clone: by,
        id,
        branch: id,
        findings: [findingRecord('processes', 3, { stamp: `stamp-${id}`, since: ago(days * DAY) })],
        ...fields,
      });
    const lost = owing('Gone', 'lost', 50, { at: ago(50 * DAY) });
    const question = sessionRecord({ clone: 'Gone', state: 'asking', at: ago(50 * DAY) });
    const noticed = markerRecord({ id: 'tidy', notices: [{ check: 'unpushed', count: 4 }] });
    writeLedger(repo, [owing('A', 'a-new', 1), owing('B', 'b', 5), owing('A', 'a-old', 9), lost, question, noticed]);
    const { stdout } = repo.gate('status');
    assert.match(stdout, /Gone +lost .*50d.*silent for 30 days\n +A +a-old .* 9d .*\n +A +a-new .*\n +B +b /);
    assert.match(stdout, /Notices \(1\)\n.*\n +Teammate .*4 unpushed commits/);
    assert.not.match(stdout, 'Needs a human');

    writeLedger(repo, [lost, ackRecord(lost, lost.findings[0])]);
    const acked = repo.gate('status', '--strict');
    assert.is(acked.code, 0);
    assert.not.match(acked.stdout, 'lost');
    assert.is(repo.with(later(6 * DAY)).gate('status', '--strict').code, 1, 'the ack has expired');
  }),
);

test(
  'a CI clone, a bare repository and a read-only .git all show the fetched ledger',
  inWorld((world) => {
    const remote = world.remote();
    writeLedger(remote, [markerRecord({ findings: [findingRecord('locks', 1)] })], 'refs/notes/gate');
    const assertSeesDebt = ({ code, stdout, stderr }) => {
      assert.equal([code, stderr], [1, '']);
      assert.match(stdout, /Teammate .*1 stale git lock/);
    };
    const [ci, frozen] = ['ci', 'frozen'].map((name) => world.clone(`file://${remote.dir}`, name, '--depth=1'));
    assert.match(ci.gate('status', '--strict').stdout, 'git fetch origin +refs/notes/gate:refs/notes/gate');
    for (const clone of [ci, frozen]) clone.git('fetch', '-q', 'origin', 'refs/notes/gate:refs/notes/gate');
    assertSeesDebt(ci.gate('status', '--strict'));
    assertSeesDebt(remote.gate('status', '--strict'));
    assert.is(ci.git('rev-parse', 'refs/notes/gate'), remote.git('rev-parse', 'refs/notes/gate'));

    frozen.run('chmod', ['-R', 'a-w', '.git']);
    assertSeesDebt(frozen.gate('status', '--strict'));
    // File modes do not bind root.
    if (process.getuid() !== 0) assert.not(existsSync(frozen.path('.git/gate')));
  }),
);

test(
  'a partial clone fetches the notes that it lacks, and is not green while it cannot',
  inWorld((world) => {
    const remote = world.remote();
    remote.git('config', 'uploadpack.allowFilter', 'true');
    writeLedger(remote, [markerRecord()], 'refs/notes/gate');
    const ci = world.clone(`file://${remote.dir}`, 'ci', '--filter=blob:none');
    ci.git('fetch', '-q', 'origin', 'refs/notes/gate:refs/notes/gate');
    const offline = ci.with({ GIT_ALLOW_PROTOCOL: 'none' }).gate('status', '--strict');
    assert.is(offline.code, 1);
    assert.match(offline.stdout, 'refs/notes/gate cannot be read');
    assert.is(ci.gate('status', '--strict').code, 0);
    assert.is(ci.json('status').markers.length, 1);
  }),
);

test(
  'a fetch that failed does not count as the last fetch',
  inWorld((world) => {
    const repo = world.clone(world.remote(), 'mine');
    const old = new Date(ago(3 * DAY));
    utimesSync(repo.path('.git/logs/refs/remotes/origin/HEAD'), old, old);
    repo.run('git', ['fetch', world.path('nowhere')]);
    assert.match(repo.gate('status').stdout, 'fetched 3d ago');
    repo.worktree('side').git('fetch', '-q');
    assert.match(repo.gate('status').stdout, /fetched \d+s ago/);
    assert.match(world.repo().gate('status').stdout, 'never fetched');
  }),
);

test(
  'a large ledger is a glance, costs no git process a session, and loses no record',
  inWorld((world) => {
    const repo = world.repo();
    teamLedger(repo, { records: 3000, clones: 60 });
    const traces = world.path('traces');
    repo.run('mkdir', [traces]);
    const { stdout } = repo.with({ GIT_TRACE2: traces }).gate('status');
    assert.ok(readdirSync(traces).length < 20);
    assert.ok(stdout.split('\n').length < 100);
    assert.match(stdout, /… \d+ more, with --all/);
    assert.not.match(repo.gate('status', '--all').stdout, 'more, with --all');
    const { sessions, markers } = repo.json('status');
    assert.is(sessions.length + markers.length, 3000);
  }),
);

test(
  "a clone that has never fetched says that the team's ledger is missing",
  inWorld((world) => {
    const repo = world.clone(world.remote(), 'mine');
    repo.gate('init', '--agent', 'claude');
    repo.gate('end');
    assert.match(repo.gate('status').stdout, 'only your own');
    repo.git('fetch', '-q');
    assert.not.match(repo.gate('status').stdout, 'only your own');
  }),
);

test(
  'the notice of unpushed commits goes with the push',
  inWorld((world) => {
    const repo = world.clone(world.remote(), 'mine');
    repo.commit({ 'work.txt': 'x' });
    repo.gate('end');
    assert.is(repo.marker().notices[0].check, 'unpushed');
    repo.git('push', '-q');
    assert.equal(repo.marker().notices, []);
  }),
);

test(
  "a fetched ledger past the limit of notes is refused, and this clone's debt is still told",
  inWorld((world) => {
    const repo = world.repo();
    const blob = repo.git('rev-parse', 'HEAD:README.md');
    const treeOf = (count, digits, entry) => {
      const names = Array.from({ length: count }, (_, index) => index.toString(16).padStart(digits, '0'));
      return repo.run('git', ['mktree'], { input: names.map((name) => `${entry}\t${name}\n`).join('') }).stdout.trim();
    };
    const tree = treeOf(256, 2, `040000 tree ${treeOf(1000, 38, `100644 blob ${blob}`)}`);
    repo.git('update-ref', FETCHED_REF, repo.git('commit-tree', '-m', 'Huge', tree));
    const { code, stdout } = repo.gate('status', '--strict');
    assert.match(`${code} ${stdout}`, /^1 .*more than 250000 notes/s);
    repo.write({ 'left.txt': 'x' });
    assert.match(repo.gate('start').stdout, 'left.txt');
  }),
);

test.run();
