import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { StandIn, startSession } from '../helpers/stand-in.js';
import { inWorld, killed } from '../helpers/world.js';

async function assertInheritsThenClears(repo, { pid, file }) {
  const second = startSession(repo);
  assert.match(second.inherited, 'scratch.txt');
  assert.match(second.inherited, `pid ${pid}`);
  await killed(pid);
  rmSync(file);
  assert.equal(second.shell.gate('end', '--strict'), { code: 0, signal: null, stdout: '', stderr: '' });
  assert.is(second.row().liveness, 'live');
  await second.end();
  assert.is(new StandIn(repo).hook('SessionStart', { source: 'startup' }).stdout, '');
  assert.is(repo.errors(), '');
}

function leaveDebt(session) {
  session.repo.write({ 'scratch.txt': 'x' });
  return { pid: session.leak(), file: session.repo.path('scratch.txt') };
}

test(
  'a session that ends hands its process and its file to the next',
  inWorld(async (world) => {
    const repo = world.repo();
    const first = startSession(repo);
    assert.is(first.inherited, '');
    const debt = leaveDebt(first);
    assert.is((await first.end()).stdout, '');
    assert.equal(
      repo.marker().findings.map(({ check, count }) => [check, count]),
      [
        ['processes', 1],
        ['uncommitted', 1],
      ],
    );
    await assertInheritsThenClears(repo, debt);
  }),
);

test(
  'a green marker does not hide a later SIGKILL',
  inWorld(async (world) => {
    const repo = world.repo();
    await startSession(repo).end();
    const first = startSession(repo);
    const debt = leaveDebt(first);
    await first.kill();
    assert.is(repo.marker().state, 'ok');
    await assertInheritsThenClears(repo, debt);
  }),
);

test(
  'a session that died in another worktree is told apart from what is yours',
  inWorld(async (world) => {
    const repo = world.repo();
    await startSession(repo).end();
    const first = startSession(repo.worktree('side'));
    const debt = leaveDebt(first);
    await first.kill();
    const text = repo.gate('start').stdout;
    assert.match(text, /In ".*side", left/);
    assert.not.match(text, 'Yours to clear');
    repo.gate('end');
    await assertInheritsThenClears(repo, debt);
  }),
);

test.run();
