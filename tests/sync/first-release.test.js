import { mkdirSync, symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { buildFirstRelease } from '../helpers/first-release.js';
import { startSession } from '../helpers/stand-in.js';
import { inWorld } from '../helpers/world.js';
import { gateOk, init, LEDGER, member, openWork, push, sharing, teamDebt, work } from './team.js';

function oldMember(world, remote) {
  mkdirSync(world.path('old-bin'));
  symlinkSync(buildFirstRelease(world), world.path('old-bin/git-gate'));
  const old = world.clone(remote, 'old').with({ PATH: `${world.path('old-bin')}:${world.env.PATH}` });
  init(old);
  return old;
}

/** Publishes a note with each field and each flaw that the first release lacks. */
async function publishEverything(world, remote, a) {
  for (const [key, value] of Object.entries({
    label: 'laptop',
    detail: 'true',
    message: 'OPS-1',
    verify: '! test -f failing.txt',
  }))
    a.git('config', `gate.${key}`, value);
  const declared = async (name, ...declaration) => {
    const session = await work(a.worktree(name, '--detach'), name);
    if (name === 'messy') session.call(() => session.repo.write({ 'left.txt': 'x' }));
    session.declare(...declaration);
    if (session.stop().block) session.stop();
    await session.end();
    return session;
  };
  await declared('verified', 'merge');
  await declared('failing', 'merge');
  await declared('messy', 'ask', '-m', 'Keep it?');
  await declared('dropped', 'done');
  gateOk(a, 'drop', 'dropped', '--yes');
  const conflicting = await declared('conflicting', 'merge');
  a.commit({ 'conflicting.txt': 'other' });
  a.worktree('private').gate('run', '--', 'sh', '-c', 'exit 3');
  await push(a, 'origin', 'main');
  assert.match(conflicting.row().reason, 'conflict');

  const b = member(world, remote, 'b');
  gateOk(b, 'drop', 'messy', '--yes');
  await world.workersDone();
}

test(
  'the first release and this one read all that the other publishes, on one ledger',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    await publishEverything(world, remote, a);
    const notes = remote.notes();
    for (const field of ['label', 'verified', 'dropped', 'unpushed', 'exitCode'])
      assert.ok(
        notes.some((note) => note[field]),
        field,
      );
    const on = (name) => notes.find(({ kind, branch }) => kind === 'session' && branch === name);
    assert.equal([on('failing').verified, on('failing').flaw, on('conflicting').flaw], [false, 'unknown', 'unknown']);
    assert.is(notes.filter(({ kind }) => kind === 'ack').length, 2);

    const old = oldMember(world, remote);
    assert.is(old.gate('drop', 'messy').code, 1, 'it is the first release that runs');
    old.git('fetch', '-q');
    const { fetched } = old.json('sync');
    assert.equal([fetched.unreadable, fetched.markers + fetched.sessions + fetched.acks], [0, notes.length]);
    assert.equal(
      old
        .json('status')
        .sessions.filter(({ ready }) => ready)
        .map(({ branch }) => branch),
      ['verified'],
    );
    assert.is(old.gate('status', '--strict').code, 0, 'dismissed debt counts as accepted');

    old.git('switch', '-qc', 'theirs');
    gateOk(old, 'start');
    old.commit({ 'theirs.txt': 'x' });
    old.write({ 'one.txt': 'x', 'two.txt': 'x' });
    gateOk(old, 'declare', 'ask', '-m', 'Which one?');
    gateOk(old, 'end');
    await push(old, '-u', 'origin', 'theirs');
    assert.equal(openWork(a, 'sync'), ['asking theirs', 'debt theirs']);
    assert.equal(teamDebt(a), [2]);
    gateOk(old, 'ack', 'uncommitted', '-m', 'Kept');
    gateOk(old, 'sync');
    assert.equal(openWork(a, 'fetch'), ['asking theirs']);
    assert.equal(a.json('status').unreadable, []);
    assert.match(startSession(member(world, remote, 'next', '--branch', 'theirs')).inherited, 'stopped to ask');
    assert.match(remote.git('log', '--format=%s', LEDGER), /git gate publish\n[\s\S]*OPS-1/);
  }),
);

test.run();
