import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { blocks } from '../helpers/docs.js';
import { findingRecord, markerRecord, sessionRecord, teamLedger, writeLedger } from '../helpers/team-ledger.js';
import { DAY, HOUR, inWorld, later, MINUTE } from '../helpers/world.js';
import { call } from './library.js';
import { governedClone, waiting, worked } from './night.js';

const LEDGER = 'refs/notes/gate';
const ago = (time) => Date.now() - time;

const claim = (id, fields) =>
  sessionRecord({
    id,
    clone: id,
    state: 'awaiting',
    proposal: 'merge',
    ready: true,
    branch: id,
    ended: ago(HOUR),
    ...fields,
  });

test(
  "a teammate's row goes when its branch has left the remote, but only where the clone can tell",
  inWorld((world) => {
    const remote = world.remote();
    remote.git('branch', 'open', 'main');
    const notes = [
      claim('merged'),
      sessionRecord({ id: 'killed', state: 'asking', branch: 'merged' }),
      claim('open', { state: 'asking', proposal: 'ask' }),
      claim('private', { unpushed: true }),
      claim('detailed', { note: 'An older writer, with gate.detail' }),
    ];
    const waitingIn = (repo) => {
      writeLedger(repo, notes);
      return waiting(repo).sort();
    };
    const all = notes.map(({ id }) => id).sort();
    assert.equal(waitingIn(world.clone(remote, 'whole')), ['detailed', 'open', 'private']);
    assert.equal(waitingIn(world.clone(remote, 'single', '--single-branch')), all);

    const checkout = world.repo('checkout', { commit: false });
    checkout.git('remote', 'add', 'origin', remote.dir);
    checkout.git('fetch', '-q', 'origin', '+refs/heads/main:refs/remotes/origin/main');
    assert.equal(waitingIn(checkout), all, 'a CI checkout has the usual refspec, and has fetched one ref');
    checkout.git('fetch', '-q');
    assert.is(waiting(checkout).length, 3);
    checkout.git('fetch', '-q', 'origin', 'main');
    assert.is(waiting(checkout).length, 3, 'a later fetch of one branch brings no row back');

    remote.git('branch', '-D', 'open');
    const fork = world.remote('fork.git');
    fork.git('branch', 'merged', 'main');
    checkout.git('remote', 'add', 'fork', fork.dir);
    checkout.git('fetch', '-q', 'fork');
    assert.is(waiting(checkout).length, 3, "another remote's branches say nothing");
    checkout.git('fetch', '-q', '--all');
    assert.equal(waiting(checkout).sort(), ['detailed', 'private'], 'a fetch need not prune');

    notes.push(claim('fresh', { at: Date.now() + 1 }));
    assert.ok(waitingIn(checkout).includes('fresh'), 'the ledger was fetched after the branches');
  }),
);

test(
  "a teammate's open session says when it was last heard from, is only counted after a day, and its clone is listed",
  inWorld((world) => {
    const repo = world.repo();
    writeLedger(repo, [
      sessionRecord({ branch: 'busy', label: 'laptop', at: ago(3 * HOUR) }),
      sessionRecord({ id: 's2', clone: 'c2', branch: 'quiet', at: ago(2 * DAY) }),
      sessionRecord({ id: 's3', clone: 'c3', state: 'error', exitCode: 124, ended: ago(HOUR) }),
      sessionRecord({ id: 's4', clone: 'c4', state: 'error', signal: 'SIGKILL', ended: ago(HOUR) }),
    ]);
    const { stdout } = repo.gate('status');
    for (const part of [
      '1 open · 1 silent for over a day',
      /active +busy +Teammate \(laptop\) .*last heard from 3h ago/,
      /error .*exited with code 124/,
      /error .*ended by SIGKILL/,
      /Other clones \(4\)[^$]*Teammate +laptop +c1 +3h ago\n +Teammate +c2 +2d ago/,
    ])
      assert.match(stdout, part);
    assert.not.match(stdout, 'quiet');
  }),
);

test(
  "a dismissal clears another clone's question and debt for everyone and for good, until there is something new",
  inWorld((world) => {
    const remote = world.remote();
    const question = sessionRecord({ state: 'asking', proposal: 'ask', ended: ago(HOUR) });
    const debt = markerRecord({ findings: [findingRecord('uncommitted', 2)] });
    writeLedger(remote, [question, debt], LEDGER);
    const repo = world.clone(remote, 'mine');
    repo.gate('sync');
    for (const name of ['s1', 'w1']) call(repo, 'dismiss', name);
    assert.is(repo.gate('sync').code, 0);

    const { code, stdout } = remote.gate('status', '--strict');
    assert.is(code, 0);
    assert.not.match(stdout, /Needs a human|Debt|Acked/);
    assert.is(remote.with(later(5000 * DAY)).gate('status', '--strict').code, 0);

    const acks = remote.notes().filter(({ kind }) => kind === 'ack');
    writeLedger(remote, [{ ...question, rev: 2 }, ...acks], LEDGER);
    assert.equal(waiting(remote), []);
    writeLedger(remote, [{ ...question, state: 'error' }, ...acks], LEDGER);
    assert.equal(waiting(remote), ['s1']);
  }),
);

test(
  "a teammate's dismissal does not hide a running session from its own clone",
  inWorld((world) => {
    const { remote, repo } = governedClone(world);
    const session = worked(repo, 'topic', 'ask', '-m', 'Which?');
    repo.gate('sync');
    const theirs = world.clone(remote, 'theirs');
    theirs.gate('sync');
    call(theirs, 'dismiss', session.id);
    for (const clone of [theirs, repo]) clone.gate('sync');
    assert.equal([waiting(theirs), waiting(repo)], [[], [session.id]]);
  }),
);

test(
  "the recipe for a pull request fails on its branch's debt or false claim, and on no other branch's",
  inWorld(async (world) => {
    const { remote, repo } = governedClone(world);
    const recipe = blocks('docs/board.md', 'sh').find((text) => text.includes('--branch'));
    let jobs = 0;
    const job = (branch) =>
      world
        .clone(`file://${remote.dir}`, `job-${jobs++}`, '--depth=1')
        .run('sh', ['-ec', recipe], { env: { BRANCH: branch } });
    const pushed = async (session, ...declaration) => {
      session.repo.git('push', '-q', 'origin', 'HEAD');
      session.declare(...declaration);
      await session.end();
      repo.gate('sync');
    };
    const [clean, messy] = [worked(repo, 'clean'), worked(repo, 'messy')];
    messy.prompt();
    messy.repo.write({ 'left.txt': 'x' });
    await pushed(clean, 'merge');
    await pushed(messy, 'ask', '-m', 'Keep it?');
    assert.equal([job('clean').code, job('messy').code], [0, 1]);

    clean.repo.commit({ 'unchecked.txt': 'x' });
    clean.repo.git('push', '-q', 'origin', 'HEAD');
    const { code, stderr } = job('clean');
    assert.is(code, 1);
    assert.match(stderr, /declared merge for "clean", which does not hold: .*not at the commit that was checked/);
  }),
);

test(
  'a branch is judged by its latest claim, which must be verified if it says so, and checkable',
  inWorld((world) => {
    const remote = world.remote();
    const theirs = world.clone(remote, 'theirs');
    const [old, head] = [theirs.commit({ a: 'x' }), theirs.commit({ b: 'x' })];
    theirs.git('push', '-q', 'origin', 'HEAD:topic');
    const first = claim('first', { branch: 'topic', head: old });
    const second = claim('second', {
      branch: 'topic',
      head,
      started: ago(2 * MINUTE),
      at: ago(MINUTE),
      ended: ago(MINUTE),
    });
    const judged = (repo, ...notes) => {
      writeLedger(repo, notes);
      return repo.gate('status', '--strict', '--branch', 'refs/heads/topic');
    };
    const repo = world.clone(remote, 'mine');
    assert.is(judged(repo, first, { ...second, verified: false }).code, 1);
    assert.is(judged(repo, first, second).code, 0);
    assert.equal(waiting(repo), ['second']);

    const narrow = world.clone(remote, 'narrow', '--single-branch');
    const { code, stdout } = judged(narrow, second);
    assert.is(code, 1);
    narrow.run('sh', ['-c', /`(git fetch .*)`/.exec(stdout)[1]]);
    assert.is(judged(narrow, second).code, 0);
  }),
);

test(
  'what is cached of a large ledger hides no row and no past record, and gives way to a new ledger',
  inWorld((world) => {
    const repo = world.repo();
    const records = teamLedger(repo, { records: 1000, clones: 10 });
    const { sessions } = repo.json('status');
    for (const _ of ['fresh', 'cached'])
      assert.match(repo.gate('status').stdout, `Needs a human (${sessions.filter((row) => row.needsHuman).length})`);
    const ids = (...args) => repo.json('log', ...args).records.map(({ id }) => id);
    assert.equal(ids('-n', '200'), ids().slice(0, 200));
    assert.match(repo.gate('log').stdout, '950 more');
    const oldest = records.find(({ kind }) => kind === 'session');
    assert.is(repo.json('show', oldest.id).id, oldest.id);
    writeLedger(repo, [sessionRecord({ state: 'asking' })]);
    assert.match(repo.gate('status').stdout, 'Needs a human (1)');
  }),
);

test(
  "this clone's many past chats are left unread by the board, and are still in the log and there to be shown",
  inWorld((world) => {
    const repo = world.repo();
    repo.gate('end');
    const { clone, id: worktree } = repo.marker();
    const past = (id, at, fields) =>
      sessionRecord({ clone, worktree, id, at, started: at, ended: at, state: 'idle', governed: false, ...fields });
    const chats = Array.from({ length: 250 }, (_, index) => past(`chat-${index}-`, ago(HOUR + index * MINUTE)));
    const question = past('question', ago(20 * DAY), { state: 'asking', proposal: 'ask' });
    writeLedger(repo, [...repo.notes(), ...chats, question], LEDGER);
    assert.not.match(repo.gate('status').stdout, 'Needs a human', 'a chat took over from the question');
    assert.match(repo.gate('log').stdout, '202 more');
    assert.is(repo.json('show', 'chat-249-').id, 'chat-249-');
  }),
);

test.run();
