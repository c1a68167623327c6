import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertIncidentReported, buildIncident } from '../helpers/incident.js';
import { StandIn, startSession } from '../helpers/stand-in.js';
import { DAY, HOUR, inWorld, later } from '../helpers/world.js';

/** A check that is cheap to break without touching the worktree. */
function watchDirectory(repo) {
  repo.git('config', 'gate.spool.directory', repo.world.path('spool'));
  return () => repo.write({ '../spool/left.tmp': 'x' });
}

/** A session whose agent's process cannot be found, as behind a shared daemon. */
function startUnknowable(repo) {
  return startSession(repo, { pid: 2 ** 22 + 1 });
}

test(
  'the founding incident is reported in under 2 KB',
  inWorld(async (world) => {
    const repo = await buildIncident(world);
    assertIncidentReported(startSession(repo).inherited);
  }),
);

test(
  'the text stays under 2 KB however much debt there is',
  inWorld(async (world) => {
    const repo = world.repo();
    const long = '長'.repeat(70);
    repo.write({
      '.gitgate': Array.from({ length: 40 }, (_, n) => `[gate "check-${n}"]\ndirectory = ${long}\n`).join(''),
    });
    repo.write(Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`${long}/${n}-${long}`, 'x'])));
    for (const name of ['a', 'b', 'c']) {
      const worktree = repo.worktree(name + long);
      worktree.write({ [long]: 'x' });
      worktree.gate('end');
    }
    repo.git('config', 'gate.govern', 'true');
    const text = startSession(repo).inherited;
    assert.ok(Buffer.byteLength(text) <= 2000);
    assert.match(text, 'check-0: 200 files');
    assert.match(text, /and \d+ more/);
    assert.match(text, 'git gate end');
  }),
);

test(
  'a green marker is believed for 7 days and no longer',
  inWorld(async (world) => {
    const repo = world.repo();
    const litter = watchDirectory(repo);
    repo.gate('end');
    litter();
    const fresh = new StandIn(repo);
    assert.is(fresh.start('startup', later(6 * DAY)), '');
    assert.match(new StandIn(repo).start('startup', later(8 * DAY)), 'spool: 1 file');
  }),
);

test(
  "a person's own edit is a notice, for as long as no session touches it",
  inWorld(async (world) => {
    const repo = world.repo();
    repo.commit({ 'docs/old.txt': 'x' });
    await startSession(repo).end();
    repo.write({ 'README.md': 'mine', 'draft.txt': 'mine' });
    rmSync(repo.path('docs/old.txt'));
    for (let round = 0; round < 2; round++) {
      const session = startSession(repo);
      assert.is(session.inherited, '');
      await session.end();
      assert.is(repo.marker().state, 'ok');
    }
    assert.match(repo.gate('check').stdout, "3 uncommitted files of a person's own");

    const meddler = startSession(repo);
    repo.write({ 'draft.txt': 'the agent was here' });
    await meddler.kill();
    const text = startSession(repo).inherited;
    assert.match(text, '1 uncommitted file: "draft.txt"');
  }),
);

test(
  'an edit from before any marker is debt, since nobody knows whose it is',
  inWorld((world) => {
    const repo = world.repo();
    repo.write({ 'draft.txt': 'x' });
    assert.match(startSession(repo).inherited, 'draft.txt');
  }),
);

test(
  "a live session's files are in use, and not debt for the one that starts beside it",
  inWorld(async (world) => {
    const repo = world.repo();
    const first = startSession(repo);
    repo.write({ 'wip.txt': 'x' });
    const second = startSession(repo);
    assert.is(second.inherited, '');
    await second.end();
    assert.is(repo.marker().state, 'ok');
    assert.match(repo.gate('check').stdout, 'in use by an open session');
    assert.equal(first.shell.findings(), { uncommitted: 1 });
    await first.end();
    assert.is(repo.marker().state, 'debt');
  }),
);

test(
  'a session of unknown liveness owns its paths for an hour, and is closed after a day',
  inWorld((world) => {
    const repo = world.repo();
    const unknowable = startUnknowable(repo);
    repo.write({ 'wip.txt': 'x' });
    const leaked = unknowable.leak();
    assert.is(unknowable.row().liveness, 'unknown');
    assert.equal(repo.findings(), {});
    assert.equal(repo.with(later(2 * HOUR)).findings(), { uncommitted: 1 });
    assert.is(unknowable.row().ended, undefined);

    const text = new StandIn(repo).start('startup', later(25 * HOUR));
    assert.match(text, `pid ${leaked}`);
    assert.match(text, 'not proved');
    assert.ok(unknowable.row().ended);
    unknowable.tool();
    assert.is(unknowable.row().ended, undefined, 'a later hook shows that it was there after all');
  }),
);

test(
  'a machine-wide finding is put to one live session at a time',
  inWorld(async (world) => {
    const repo = world.repo();
    watchDirectory(repo)();
    const sessions = ['a', 'b', 'c', 'd'].map((name) => new StandIn(repo.worktree(name)));
    const replies = await Promise.all(
      sessions.map((session) => session.shell.start(...session.hookCall('SessionStart', { source: 'startup' })).done),
    );
    const told = sessions.filter((_, index) => replies[index].stdout.includes('spool'));
    assert.is(told.length, 1);
    assert.is(repo.json('status').markers.filter(({ state }) => state === 'debt').length, 1);
    await told[0].kill();
    repo.git('config', 'gate.govern', 'true');
    assert.match(startSession(repo).inherited, /Yours to clear.*\n- spool/);
  }),
);

test(
  'after /clear the successor adopts the processes',
  inWorld(async (world) => {
    const repo = world.repo();
    const before = startSession(repo);
    const server = before.leak();
    before.hook('SessionEnd', { reason: 'clear' });
    const after = startSession(repo, { pid: before.pid, source: 'clear' });
    assert.is(after.inherited, '');
    assert.equal(repo.findings(), {});
    await after.end();
    assert.match(startSession(repo).inherited, `pid ${server}`);
  }),
);

test(
  'a fork into a new process adopts the processes too',
  inWorld(async (world) => {
    const repo = world.repo();
    const before = startSession(repo);
    before.leak();
    await before.end();
    const fork = startSession(repo, { source: 'fork' });
    assert.is(fork.inherited, '');
    await fork.kill();
    assert.equal(repo.findings(), { processes: 1 });
  }),
);

test(
  'a /clear whose successor never starts hides nothing',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    repo.write({ 'wip.txt': 'x' });
    session.hook('SessionEnd', { reason: 'clear' });
    await session.kill();
    assert.match(startSession(repo).inherited, 'wip.txt');
  }),
);

test(
  'compaction continues a session, and resume reopens it with what it left',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    repo.write({ 'wip.txt': 'x' });
    assert.is(session.start('compact'), '');
    await session.kill();
    const resumed = startSession(repo, { id: session.id, source: 'resume' });
    assert.match(resumed.inherited, 'wip.txt');
    assert.equal(
      repo.json('status').sessions.map(({ id, liveness }) => [id, liveness]),
      [[session.id, 'live']],
    );
  }),
);

test(
  'a start that fires twice speaks once',
  inWorld((world) => {
    const repo = world.repo();
    repo.write({ 'left.txt': 'x' });
    const session = startSession(repo);
    assert.match(session.inherited, 'left.txt');
    assert.is(session.start(), '');
  }),
);

test(
  'a session whose start was missed gets its debt at the first prompt',
  inWorld((world) => {
    const repo = world.repo();
    repo.write({ 'left.txt': 'x' });
    const session = new StandIn(repo);
    assert.match(session.prompt().context, 'left.txt');
    assert.is(session.prompt().stdout, '');
  }),
);

test(
  'an agent that has changed directory ends in its own worktree',
  inWorld(async (world) => {
    const [repo, other] = [world.repo(), world.repo('other')];
    other.git('config', 'gate.probe.command', `touch ${world.path('ran')}`);
    for (const cwd of [other.dir, world.path('deleted'), repo.worktree('side').dir]) {
      const session = startSession(repo);
      repo.write({ [`${session.id}.txt`]: 'x' });
      session.hook('SessionEnd', { reason: 'other', cwd });
      await world.workersDone();
      assert.is(repo.marker().session, session.id);
    }
    assert.is(other.git('for-each-ref', 'refs/notes'), '');
    assert.is(world.run('test', ['-e', 'ran']).code, 1);
  }),
);

test(
  'an end hook with a slow check hands over to a worker, which leaves nothing behind',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    repo.git('config', 'gate.slow.command', `until [ -e ${world.path('go')} ]; do sleep 0.05; done; echo one`);
    repo.git('config', 'gate.slow.timeout', '50s');
    assert.is(session.hook('SessionEnd', { reason: 'other' }).code, 0);
    assert.is(repo.marker().state, 'ok', 'the hook returned before the check did');
    repo.write({ '../go': '' });
    await world.workersDone();
    assert.equal(
      repo.marker().findings.map(({ check }) => check),
      ['slow'],
    );
    assert.ok(session.row().ended);
    assert.equal(world.pids(), [session.pid]);
  }),
);

test(
  "a removed worktree's marker is retired, and one that reuses its name starts afresh",
  inWorld((world) => {
    const repo = world.repo();
    const side = repo.worktree('side');
    side.write({ 'left.txt': 'x' });
    side.gate('end');
    const { id } = side.marker();
    repo.git('worktree', 'remove', '--force', side.dir);
    repo.worktree('side', '--detach');
    assert.is(startSession(repo).inherited, '');
    assert.not.ok(repo.json('status').markers.some((marker) => marker.id === id));
  }),
);

test(
  'debt in a worktree that cannot be seen is unknown, not green',
  inWorld((world) => {
    const repo = world.repo();
    const side = repo.worktree('side');
    side.write({ 'left.txt': 'x' });
    side.gate('end');
    world.run('mv', ['side', 'unmounted']);
    assert.match(repo.gate('start').stdout, /unknown.*not visible/);
    world.run('mv', ['unmounted', 'side']);
    assert.match(repo.gate('start').stdout, 'left.txt');
  }),
);

test(
  'start and end by hand exit 0 on debt, and end --strict and check exit 1',
  inWorld((world) => {
    const repo = world.repo();
    assert.equal(
      [repo.gate('start'), repo.gate('end', '--strict'), repo.gate('check')].map(({ code, stdout }) => [code, stdout]),
      [
        [0, ''],
        [0, ''],
        [0, ''],
      ],
    );
    repo.gate('start');
    repo.write({ 'left.txt': 'x' });
    assert.match(repo.gate('start').stdout, 'left.txt', 'a second start takes the place of one that never ended');
    assert.equal(
      [['end'], ['end', '--strict'], ['check'], ['start']].map((args) => repo.gate(...args).code),
      [0, 1, 1, 0],
    );
  }),
);

test(
  'of a start and a first prompt that fire together, one speaks',
  inWorld(async (world) => {
    const repo = world.repo();
    repo.write({ 'left.txt': 'x' });
    const session = new StandIn(repo);
    const events = ['SessionStart', 'UserPromptSubmit', 'SessionStart', 'UserPromptSubmit'];
    const replies = await Promise.all(events.map((event) => session.shell.start(...session.hookCall(event)).done));
    assert.is(replies.filter(({ stdout }) => stdout.includes('left.txt')).length, 1);
  }),
);

test.run();
