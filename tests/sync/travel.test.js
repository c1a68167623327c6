import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { httpRemote } from '../helpers/http-remote.js';
import { startSession } from '../helpers/stand-in.js';
import { findingRecord, markerRecord, writeLedger } from '../helpers/team-ledger.js';
import { inWorld } from '../helpers/world.js';
import {
  clearDebt,
  gateOk,
  LEDGER,
  leaveDebt,
  ledgerTip,
  markersOf,
  member,
  push,
  said,
  sharing,
  teamDebt,
} from './team.js';

const TRANSPORTS = {
  'a file path': async (remote) => remote.dir,
  async 'HTTP with a password'(remote) {
    const server = await httpRemote(remote);
    server.rememberPassword();
    return server.url;
  },
};

for (const [transport, serve] of Object.entries(TRANSPORTS)) {
  test(
    `debt and declarations travel with plain push and pull over ${transport}, and cleared debt stays cleared`,
    inWorld(async (world) => {
      const url = await serve(world.remote());
      const [a, b] = [member(world, url, 'a'), member(world, url, 'b')];
      assert.match(gateOk(a, 'sync'), /Created refs\/notes\/gate on origin.*your git name/);
      a.git('checkout', '-q', '-b', 'feature');
      a.commit({ 'work.txt': 'work' });
      const session = startSession(a);
      a.write({ 'one.txt': 'x', 'two.txt': 'x' });
      session.declare('ask', '-m', 'Which one?');
      await session.end();
      assert.match(await push(a, '-u', 'origin', 'feature'), /in this worktree on "feature".*2 uncommitted files/);

      b.git('pull', '-q');
      assert.match(said(b, 'checkout', 'feature'), /left by "User a" with "claude" \w+ ago: 2 uncommitted files/);
      const { state, proposal, branch } = b.session(session.id);
      assert.equal([state, proposal, branch], ['asking', 'ask', 'feature']);

      clearDebt(a);
      assert.is(await push(a), '');
      // The teammate has not pulled, so it publishes with the debt still in its copy.
      gateOk(b, 'end');
      await push(b);
      for (const repo of [a, b]) {
        repo.git('pull', '-q');
        assert.equal(teamDebt(repo), []);
        assert.is(repo.errors(), '');
      }
      assert.is(said(b, 'checkout', 'main') + said(b, 'checkout', 'feature'), '');
    }),
  );
}

test(
  'a note that names its branch only by the commit that was being pushed still reaches a teammate',
  inWorld((world) => {
    const remote = world.remote();
    remote.git('branch', 'feature');
    const pushing = remote.git('rev-parse', 'feature');
    writeLedger(remote, [markerRecord({ pushing, findings: [findingRecord('processes', 1)] })], LEDGER);
    const b = member(world, remote, 'b');
    assert.is(said(b, 'checkout', '-b', 'unrelated'), '');
    assert.match(said(b, 'checkout', 'feature'), 'left by "Teammate"');
  }),
);

test(
  "a teammate's ack reaches the owner, and lapses when the finding grows",
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    leaveDebt(a);
    await push(a);
    const b = member(world, remote, 'b');
    b.git('pull', '-q');
    gateOk(b, 'ack', 'uncommitted', '-m', 'Kept for the demo');
    assert.is(await push(b), '');
    a.git('pull', '-q');
    const { state, findings } = a.marker();
    assert.equal([state, findings[0].ack.by, findings[0].ack.reason], ['ok', 'User b', 'Kept for the demo']);
    assert.is(a.gate('end', '--strict').code, 0);
    leaveDebt(a, 2);
    await push(a);
    b.git('pull', '-q');
    assert.equal(teamDebt(b), [2]);
  }),
);

test(
  'a ready that has lapsed does not travel as ready',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    a.git('checkout', '-q', '-b', 'feature');
    const session = startSession(a);
    const isReady = () => remote.notes().find(({ id }) => id === session.id).ready;
    a.commit({ 'one.txt': '1' });
    session.declare('merge');
    await push(a, '-u', 'origin', 'feature');
    assert.is(isReady(), true);
    a.commit({ 'two.txt': '2' });
    await push(a);
    assert.is(isReady(), false);
  }),
);

test(
  'gate.publish: always publishes at an end, push waits for one, and never stops even sync',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const empty = ledgerTip(remote);
    leaveDebt(a);
    await world.workersDone();
    for (const value of ['nevr', 'never']) {
      a.git('config', 'gate.publish', value);
      await push(a);
      const { stdout, stderr } = a.gate('sync');
      assert.match(stdout + stderr, value === 'never' ? 'Nothing was published' : 'bad value "nevr"');
    }
    assert.is(ledgerTip(remote), empty);

    a.git('config', 'gate.publish', 'always');
    const refs = a.git('for-each-ref', 'refs/gate');
    await startSession(a).end();
    assert.is(markersOf(remote)[0].state, 'debt');
    a.git('clean', '-fq');
    gateOk(a, 'worker', 'end');
    assert.is(markersOf(remote)[0].state, 'ok');
    assert.is(a.git('for-each-ref', 'refs/gate'), refs, "a worker must not race the user's fetch");
  }),
);

test(
  'after sync, a clone that never ran init gets the ledger with a plain fetch',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const b = world.clone(remote, 'b');
    assert.is(b.json('sync').created, false);
    leaveDebt(a);
    await push(a);
    b.git('fetch', '-q');
    assert.equal(teamDebt(b), [1]);
  }),
);

for (const [kind, ...flags] of [
  ['shallow', '--depth=1'],
  ['partial', '--filter=blob:none'],
]) {
  test(
    `a ${kind} clone reads and publishes`,
    inWorld(async (world) => {
      const { remote, a } = sharing(world);
      remote.git('config', 'uploadpack.allowFilter', 'true');
      leaveDebt(a, 2);
      await push(a);
      const b = member(world, `file://${remote.dir}`, 'b', ...flags);
      b.git('fetch', '-q');
      leaveDebt(b);
      gateOk(b, 'sync');
      assert.equal(teamDebt(b), [2]);
      assert.is(markersOf(remote).length, 2);
    }),
  );
}

test(
  'a SHA-256 repository whose only remote is not called origin shares too',
  inWorld(async (world) => {
    const remote = world.remote('remote.git', ['--object-format=sha256']);
    const a = member(world, remote, 'a', '--origin', 'team');
    assert.match(a.gate('sync').stderr, 'there is no remote "origin". Name one with `git gate sync REMOTE`: team.');
    gateOk(a, 'sync', 'team');
    leaveDebt(a);
    await push(a);
    assert.is(markersOf(remote)[0].state, 'debt');
  }),
);

test(
  'debt follows a branch that was pushed under another name',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    a.git('switch', '-qc', 'local');
    a.commit({ 'work.txt': 'x' });
    await push(a, 'origin', 'local:public');
    leaveDebt(a);
    gateOk(a, 'sync');
    const b = member(world, remote, 'b');
    said(b, 'fetch');
    assert.match(said(b, 'checkout', 'public'), '1 uncommitted file');
  }),
);

test(
  "sync shares what a killed session left, and a push withdraws a removed worktree's debt",
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const side = a.worktree('side');
    const session = startSession(side);
    side.write({ 'left.txt': 'x' });
    await session.kill();
    gateOk(a, 'sync');
    const owing = () => markersOf(remote).filter(({ state }) => state === 'debt').length;
    assert.is(owing(), 1);
    a.git('worktree', 'remove', '--force', side.dir);
    await push(a);
    assert.is(owing(), 0);
  }),
);

test(
  'a clone that is restored from a backup can still clear its debt',
  inWorld((world) => {
    const { remote, a } = sharing(world);
    leaveDebt(a);
    gateOk(a, 'sync');
    world.run('sh', ['-c', 'mv a old && cp -a old a && rm -rf old']);
    clearDebt(a);
    gateOk(a, 'sync');
    assert.equal(
      markersOf(remote).map(({ state }) => state),
      ['ok'],
    );
  }),
);

test(
  'reading a ledger that stock git notes has rearranged does not stop the next plain fetch',
  inWorld((world) => {
    const { remote, a } = sharing(world);
    leaveDebt(a);
    gateOk(a, 'sync');
    remote.git('notes', '--ref=gate', 'add', '-m', 'Stray', 'main');
    const reader = world.clone(remote, 'reader');
    for (const expected of [[1], []]) {
      reader.git('fetch', '-q', 'origin', 'refs/notes/gate:refs/notes/gate');
      assert.equal(teamDebt(reader), expected);
      clearDebt(a);
      gateOk(a, 'sync');
    }
  }),
);

test.run();
