import { existsSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { editSession } from '../helpers/leaks.js';
import { commandOf } from '../helpers/processes.js';
import { StandIn, startSession } from '../helpers/stand-in.js';
import { eventually, inWorld, isAlive, kill } from '../helpers/world.js';

/** Starts a script as the session's, and returns a way to list it with all that it has started. */
function leakScript(session, label, script) {
  const { world } = session.repo;
  writeFileSync(world.path(`${label}.sh`), script);
  session.leak(`env TREE=${label} sh ${world.path(`${label}.sh`)}`);
  return () => world.pids(`TREE=${label}`).filter(isAlive);
}

/** 300 processes: a shell, 298 that obey TERM, and one that ignores it and has dropped the session's tag. */
const TREE = `
for n in $(seq 298); do sleep 3600 & done
(trap '' TERM; exec env -u CLAUDE_CODE_SESSION_ID -u CLAUDE_PID -u CLAUDECODE sleep 3601) &
wait`;

const clean = (repo) => repo.gate('clean', '--yes', '--grace', '1s');

test(
  'ends a dead session’s 300 processes, and leaves a live session’s, a reused pid and the user’s shell',
  inWorld(async (world) => {
    const repo = world.repo();
    const [dead, live] = [startSession(repo), startSession(repo)];
    const [left, working] = [leakScript(dead, 'dead', TREE), leakScript(live, 'live', TREE)];
    const isGrown = (tree) => tree.length === 300 && tree.some((pid) => commandOf(pid) === 'sleep 3601');
    await eventually(() => isGrown(left()) && isGrown(working()));
    const shell = repo.start('sh', ['-c', 'sleep 3600; :']).pid;

    // The dead session once had a process with this pid, and another start time.
    const reused = world.orphan('sleep 3600');
    editSession(dead, ({ process, spawned }) => ({
      spawned: [...spawned, { ...process, pid: reused, start: process.start - 1 }],
    }));
    await dead.kill();
    repo.gate('end');
    const marked = () =>
      repo.notes().flatMap(({ findings = [] }) => findings.map(({ check, count }) => [check, count]));
    assert.equal(marked(), [['processes', 300]]);
    assert.match(repo.gate('check').stdout, /`git gate clean --yes \d+`/);

    const plan = repo.gate('clean');
    assert.match(plan.stdout, /sleep x299.*Add --yes/s);
    assert.equal([plan.code, left().length], [0, 300]);

    const { code, stdout } = clean(repo);
    assert.match(stdout, 'Ended 300 processes.');
    assert.equal([code, left().length, working().length], [0, 0, 300]);
    assert.ok([live.pid, reused, shell].every(isAlive));
    assert.equal(marked(), []);
  }),
);

test(
  'TERM comes first, even for a stopped process, and its cleanup is not cut short',
  inWorld(async (world) => {
    const session = startSession(world.repo());
    const tree = leakScript(
      session,
      'tidy',
      `trap 'sleep 0.2 && touch ${world.path('tidied')}; exit' TERM; sleep 3600 & wait`,
    );
    // On a Mac, only the child shows the session's environment, and only once it has become `sleep`.
    await eventually(() => tree().some((pid) => commandOf(pid) === 'sleep 3600'));
    for (const pid of tree()) kill(pid, 'SIGSTOP');
    await session.kill();
    session.repo.gate('clean', '--yes', '--grace', '60s');
    assert.ok(existsSync(world.path('tidied')));
    assert.equal(tree(), []);
  }),
);

test(
  'children forked during the grace period are ended too',
  inWorld(async (world) => {
    const session = startSession(world.repo());
    // On a Mac the shell shows no environment. Its first child, which keeps the tag, speaks for it.
    const respawn = `trap '' TERM; sleep 3600 & while :; do env -u CLAUDE_CODE_SESSION_ID -u CLAUDE_PID sleep 3600 & sleep 0.1; done`;
    const tree = leakScript(session, 'respawn', respawn);
    await eventually(() => tree().length > 2);
    await session.kill();
    assert.is(clean(session.repo).code, 0);
    assert.equal(tree(), []);
  }),
);

test(
  'a match by directory alone and a shared daemon are reported and never signalled',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    repo.run('sh', ['-c', `cp "$(command -v sleep)" ${world.path('ssh-agent')}`]);
    const daemon = session.leak(`${world.path('ssh-agent')} 3600`);
    const nearby = world.orphan('sleep 3600', { cwd: repo.dir, env: { SOME_AGENT: '1' } });
    editSession(session, () => ({ hint: 'SOME_AGENT=1' }));
    await session.kill();
    const { processes, ended } = repo.json('clean', '--yes');
    assert.equal(Object.fromEntries(processes.map(({ pid, reason }) => [pid, reason])), {
      [daemon]: 'shared',
      [nearby]: 'likely',
    });
    assert.equal([ended, isAlive(daemon), isAlive(nearby)], [[], true, true]);
  }),
);

test(
  'a session that is resumed during the grace period keeps its processes',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    const tree = leakScript(
      session,
      'held',
      `trap 'touch ${world.path('asked')}' TERM; touch ${world.path('up')}; while :; do sleep 1; done`,
    );
    await eventually(() => existsSync(world.path('up')));
    await session.kill();
    const cleaning = repo.start('git', ['gate', 'clean', '--yes', '--grace', '60s']);
    await eventually(() => existsSync(world.path('asked')));
    new StandIn(repo, { id: session.id }).start('resume');
    assert.match((await cleaning.done).stdout, 'Still running');
    assert.ok(tree().length > 0);
  }),
);

test(
  'refuses from inside a sandbox, and never ends another clone’s leftovers',
  inWorld(async (world) => {
    const session = startSession(world.repo());
    const pid = session.leak();
    await session.kill();
    const refused = clean(session.repo.with({ CODEX_SANDBOX: 'seatbelt' }));
    assert.is(refused.code, 1);
    assert.match(refused.stderr, 'sandbox');
    assert.is(clean(world.repo('other')).stdout, 'Nothing to end.\n');
    assert.ok(isAlive(pid));
  }),
);

test.run();
