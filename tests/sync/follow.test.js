import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startSession } from '../helpers/stand-in.js';
import { DAY, inWorld, kill, later } from '../helpers/world.js';
import {
  allObjects,
  gateOk,
  init,
  leaveDebt,
  ledgerTip,
  markersOf,
  member,
  openWork,
  push,
  script,
  sharing,
  teamDebt,
  work,
} from './team.js';

const noteOf = (remote, { id }) => remote.notes().find((note) => note.id === id);

/** What a container's end does to everything in it. */
function stopContainer(world) {
  for (const pid of world.pids()) kill(pid);
}

test(
  'an agent that branches, pushes, leaves a file and asks is seen asking on its branch, with the debt',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const b = member(world, remote, 'b');
    const session = await work(a, 'topic');
    assert.equal(openWork(b, 'fetch'), ['active topic']);
    session.call(() => a.write({ 'left.txt': 'x' }));
    session.declare('ask', '-m', 'Which one?');
    await world.workersDone();
    assert.equal(openWork(b, 'fetch'), ['asking topic']);
    session.stop();
    session.prompt('The first.');
    await world.workersDone();
    assert.equal(openWork(b, 'fetch'), ['active topic']);
    session.declare('ask', '-m', 'And then?');
    session.stop();
    await session.end();
    assert.equal(openWork(b, 'fetch'), ['asking topic', 'debt topic']);
    assert.ok(b.session(session.id).ended);
  }),
);

test(
  "a session that has not pushed publishes nothing, and does not ride along with another's end",
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const pusher = await work(a.worktree('one', '--detach'), 'topic');
    const quiet = startSession(a.worktree('two'));
    const before = ledgerTip(remote);
    quiet.declare('ask', '-m', 'Which one?');
    await world.workersDone();
    assert.is(ledgerTip(remote), before);
    await pusher.end();
    assert.ok(noteOf(remote, pusher).ended);
    assert.is(noteOf(remote, quiet), undefined);
  }),
);

const ENDINGS = {
  'an end hook'(repo) {
    const session = startSession(repo);
    session.turnWith(() => repo.write({ 'left.txt': 'x' }));
    session.hook('SessionEnd', { reason: 'other' });
  },
  'git gate run': (repo) => gateOk(repo, 'run', '--', 'touch', 'left.txt'),
  'git gate end'(repo) {
    gateOk(repo, 'start');
    repo.write({ 'left.txt': 'x' });
    gateOk(repo, 'end');
  },
};

for (const [ending, end] of Object.entries(ENDINGS)) {
  test(
    `under always, a container that stops right after ${ending} has published its final state`,
    inWorld((world) => {
      const { remote, a } = sharing(world);
      script(remote, 'hooks/pre-receive', 'sleep 0.3');
      a.git('config', 'gate.publish', 'always');
      end(a);
      stopContainer(world);
      assert.ok(remote.notes().find(({ kind }) => kind === 'session').ended);
      assert.is(markersOf(remote)[0].state, 'debt');
    }),
  );
}

test(
  'under always, a question goes out at once, and what cleanAtEnd ended is not published as debt',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    a.git('config', 'gate.publish', 'always');
    a.git('config', 'gate.cleanAtEnd', 'true');
    const session = startSession(a);
    session.turnWith(() => session.leak());
    session.declare('ask', '-m', 'Which one?');
    await world.workersDone();
    assert.is(noteOf(remote, session).state, 'asking');
    session.hook('SessionEnd', { reason: 'other' });
    stopContainer(world);
    assert.is(markersOf(remote)[0].state, 'ok');
  }),
);

for (const detail of ['false', 'true']) {
  test(
    `a squashed and deleted branch is settled, and stays so when its clone publishes again (detail ${detail})`,
    inWorld(async (world) => {
      const { remote, a } = sharing(world);
      a.git('config', 'gate.detail', detail);
      const b = member(world, remote, 'b');
      const session = await work(a, 'topic');
      session.declare('merge', '-m', 'Reviewed');
      await session.end();
      assert.equal(openWork(b, 'sync'), ['ready topic']);
      remote.git('branch', '-D', 'topic');
      assert.equal(openWork(b, 'sync'), []);
      gateOk(a, 'sync');
      assert.equal(openWork(b, 'fetch'), []);
      assert.not.ok(noteOf(remote, session).unpushed);
    }),
  );
}

test(
  'a sync does not hold a ready against the commit that was fetched before it',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const session = await work(a, 'topic');
    const b = member(world, remote, 'b');
    session.call(() => a.commit({ 'more.txt': 'x' }));
    await push(a);
    session.declare('merge');
    await session.end();
    assert.equal(openWork(b, 'sync'), ['ready topic']);
    a.commit({ 'unchecked.txt': 'x' });
    a.git('push', '-q', '--no-verify');
    assert.equal(openWork(b, 'fetch'), ['lapsed topic']);
  }),
);

test(
  'a shallow clone, which has no ref for what it pushed, does not tell the team of unpushed commits',
  inWorld(async (world) => {
    const { remote } = sharing(world);
    const session = await work(member(world, `file://${remote.dir}`, 'shallow', '--depth=1'), 'topic');
    session.declare('merge');
    await session.end();
    assert.equal(
      markersOf(remote).map(({ branch, notices }) => [branch, notices]),
      [['topic', []]],
    );
  }),
);

test(
  'work that is pushed from main under another name is shown under that name, and is never unpushed',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    a.git('config', 'gate.detail', 'true');
    const session = startSession(a);
    session.prompt();
    session.call(() => a.commit({ 'work.txt': 'x' }));
    await push(a, 'origin', 'HEAD:topic');
    session.call(() => a.write({ 'left.txt': 'x' }));
    session.declare('ask', '-m', 'Which one?');
    await session.end();
    assert.equal(openWork(member(world, remote, 'b')), ['asking topic', 'debt topic']);
    assert.is(noteOf(remote, session).unpushed, false);
    assert.is(session.row().branch, 'main');
  }),
);

test(
  'a drop reaches the team with no push, from the clone of the session or from any other',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    for (const name of ['one', 'two']) {
      const session = await work(a.worktree(name, '--detach'), name);
      session.call(() => session.repo.write({ 'left.txt': 'x' }));
      session.declare('ask', '-m', 'Which one?');
      await session.end();
    }
    const [b, c] = [member(world, remote, 'b'), member(world, remote, 'c')];
    gateOk(a, 'drop', 'one', '--yes');
    await world.workersDone();
    assert.equal(openWork(c, 'fetch'), ['asking two', 'debt two']);
    assert.is(c.gate('status', '--strict').code, 1);

    openWork(b, 'fetch');
    assert.match(gateOk(b, 'drop', 'two', '--yes'), 'dismisses it for everyone');
    await world.workersDone();
    assert.equal(openWork(c, 'fetch'), []);
    assert.is(c.with(later(20 * DAY)).gate('status', '--strict').code, 0);
    assert.is(a.read('../two/left.txt'), 'x');
  }),
);

test(
  'prompts, answers, launch arguments and the output of gate.verify stay here, even with gate.detail',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    for (const [key, value] of Object.entries({
      publish: 'always',
      detail: 'true',
      verify: 'echo canary-output; false',
    }))
      a.git('config', `gate.${key}`, value);
    const session = await work(a, 'topic', 'canary-prompt');
    assert.match(session.declare('merge').stderr, 'canary-output');
    session.stop({ last_assistant_message: 'canary-answer' });
    await session.end();
    a.gate('run', '--', 'sh', '-c', 'exit 3', 'canary-argument');
    assert.is(noteOf(remote, session).verified, false);
    assert.ok(remote.notes().some(({ exitCode }) => exitCode === 3));
    for (const repo of [a, remote]) assert.not.match(allObjects(repo), 'canary');
  }),
);

test(
  "a push to a fork publishes to the team's remote, and to the fork nothing",
  inWorld(async (world) => {
    const { remote } = sharing(world);
    const fork = world.clone(remote, 'fork.git', '--bare');
    const b = world.clone(fork, 'b');
    b.git('remote', 'add', 'upstream', remote.dir);
    b.git('config', 'gate.remote', 'upstream');
    init(b);
    const c = member(world, remote, 'c');
    c.git('remote', 'add', 'fork', fork.dir);
    c.git('config', 'remote.pushDefault', 'fork');
    for (const repo of [b, c]) {
      const session = startSession(repo);
      await push(repo);
      session.declare('ask', '-m', 'Which one?');
      await session.end();
      assert.is(noteOf(remote, session).state, 'asking');
    }
    assert.is(ledgerTip(fork), '');
  }),
);

test(
  'the debt in the ledger of a removed or renamed remote goes with it',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    leaveDebt(a);
    await push(a);
    const b = member(world, world.clone(remote, 'other.git', '--bare'), 'b');
    b.git('remote', 'add', 'old', remote.dir);
    gateOk(b, 'sync', 'old');
    const c = member(world, remote, 'c');
    for (const [repo, ...removal] of [
      [b, 'config', '--remove-section', 'remote.old'],
      [c, 'remote', 'remove', 'origin'],
    ]) {
      assert.match(gateOk(repo, 'status'), 'uncommitted');
      repo.git(...removal);
      assert.not.match(gateOk(repo, 'status'), 'uncommitted');
      assert.equal(teamDebt(repo), []);
      assert.is(startSession(repo).inherited, '');
    }
  }),
);

test.run();
