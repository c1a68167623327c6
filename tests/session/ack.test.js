import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startSession } from '../helpers/stand-in.js';
import { DAY, inWorld, killed, later } from '../helpers/world.js';

/** Three files in a watched directory, acked. */
function acked(world, ...flags) {
  const repo = world.repo();
  repo.git('config', 'gate.spool.directory', world.path('spool'));
  repo.write({ '../spool/a': '', '../spool/b': '', '../spool/c': '' });
  assert.is(repo.gate('ack', 'spool', '-m', 'kept for the demo', ...flags).code, 0);
  assert.is(repo.gate('start').stdout, '');
  assert.is(repo.marker().state, 'ok');
  return repo;
}

test(
  'an ack follows the count down and lapses when it grows again',
  inWorld((world) => {
    const repo = acked(world);
    rmSync(world.path('spool/c'));
    assert.is(repo.gate('end', '--strict').code, 0);
    repo.write({ '../spool/c': '' });
    assert.is(repo.gate('end', '--strict').code, 1);
  }),
);

test(
  'an ack does not cover a finding that cleared and came back',
  inWorld((world) => {
    const repo = acked(world);
    rmSync(world.path('spool'), { recursive: true });
    repo.gate('end');
    repo.write({ '../spool/a': '' });
    assert.is(repo.gate('check').code, 1);
  }),
);

test(
  'an ack lapses when its time is up',
  inWorld((world) => {
    const repo = acked(world, '--for', '2d');
    assert.is(repo.with(later(DAY)).gate('check').code, 0);
    assert.match(repo.with(later(3 * DAY)).gate('start').stdout, 'spool: 3 files');
  }),
);

test(
  'an ack of a machine-wide finding holds in every worktree',
  inWorld((world) => {
    assert.is(startSession(acked(world).worktree('side')).inherited, '');
  }),
);

test(
  'an ack says that an agent gave it, and never satisfies the commit gate',
  inWorld((world) => {
    const repo = world.repo().worktree('feature');
    repo.commit({ 'work.txt': 'x' });
    const session = startSession(repo);
    repo.write({ 'left.txt': 'x' });
    assert.match(session.shell.gate('ack', 'uncommitted', '-m', 'wanted').stdout, 'through an agent ("claude")');
    assert.is(session.shell.gate('check').code, 0);
    assert.match(session.declare('merge').stderr, 'the tree is dirty');
  }),
);

test(
  'an ack with no finding, no reason, no unit or two candidates is refused with the cause',
  inWorld((world) => {
    const repo = world.repo();
    const refusal = (...args) => {
      const { code, stderr } = repo.gate('ack', ...args);
      assert.is(code, 1);
      return stderr;
    };
    assert.match(refusal('uncommitted', '-m', 'why'), 'the "uncommitted" check has found nothing to accept');
    assert.match(refusal('uncommitted'), 'needs a reason');
    assert.match(refusal('uncommitted', '-m', 'why', '--for', '7'), 'a number and a unit');
    for (const worktree of [repo.worktree('one'), repo.worktree('two')]) {
      worktree.write({ 'left.txt': 'x' });
      worktree.gate('end');
    }
    assert.match(refusal('uncommitted', '-m', 'why'), /several worktrees.*\n.*--marker/);
    assert.is(repo.gate('ack', 'uncommitted', '-m', 'why', '--marker', 'two').code, 0);
    assert.equal(
      repo
        .json('status')
        .markers.filter(({ state }) => state === 'debt')
        .map(({ branch }) => branch),
      ['one'],
    );
  }),
);

test(
  'after an ack, what a person changes between sessions is their own',
  inWorld((world) => {
    const repo = world.repo();
    repo.write({ 'kept.txt': 'x' });
    repo.gate('ack', 'uncommitted', '-m', 'Mine');
    repo.write({ 'later.txt': 'x' });
    assert.is(repo.gate('start').stdout, '');
  }),
);

test(
  'a person at a terminal is not told to ask the user, and the acks that they are offered work as printed',
  inWorld(async (world) => {
    const repo = world.repo();
    const side = repo.worktree('side');
    for (const worktree of [repo, side]) {
      const session = startSession(worktree);
      worktree.write({ 'stashed.txt': 'x' });
      worktree.git('stash', '-q', '-u');
      worktree.write({ 'left.txt': 'x' });
      await session.end();
    }
    const inTerminal = (where) => where.run('script', ['-qec', 'git gate check', '/dev/null']).stdout;
    assert.match(inTerminal(startSession(repo.worktree('third')).shell), 'ask the user');
    const text = inTerminal(repo);
    assert.not.match(text, 'the user');
    for (const [, command] of text.matchAll(/`(git gate ack [^`]*)`/g))
      assert.is(repo.run('sh', ['-c', command]).code, 0);
    assert.not.match(repo.gate('check').stdout, 'Debt');
  }),
);

const THINGS = {
  processes: [(session) => session.leak(), (_, pid) => killed(pid)],
  uncommitted: [({ repo, id }) => repo.write({ [id]: 'x' }), ({ repo }) => repo.git('clean', '-fq')],
  stashes: [
    ({ repo, id }) => {
      repo.write({ 'README.md': id });
      repo.git('stash', '-q');
    },
    ({ repo }) => repo.git('stash', 'drop', '-q'),
  ],
};

for (const [check, [leave, clear]] of Object.entries(THINGS))
  test(
    `an ack of ${check} does not cover another that has taken its place`,
    inWorld(async (world) => {
      const repo = world.repo();
      const first = startSession(repo);
      const thing = first.turnWith(() => leave(first));
      await first.end();
      repo.gate('ack', check, '-m', 'kept');
      const second = startSession(repo);
      assert.is(second.inherited, '');
      await clear(second, thing);
      second.turnWith(() => leave(second));
      await second.end();
      assert.is(repo.gate('status', '--strict').code, 1);
    }),
  );

test(
  'an ack of a server holds again after its session was resumed, and after another process has come and gone',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    session.turnWith(() => session.leak());
    await session.end();
    repo.gate('ack', 'processes', '-m', 'kept');
    const resumed = startSession(repo, { id: session.id, source: 'resume' });
    const passing = resumed.turnWith(() => resumed.leak());
    await resumed.end();
    assert.is(repo.marker().state, 'debt');
    await killed(passing);
    assert.equal([repo.gate('end', '--strict').code, repo.marker().findings.length], [0, 1]);
  }),
);

test.run();
