import { existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startSession } from '../helpers/stand-in.js';
import { CLI, inWorld, isAlive } from '../helpers/world.js';

const run = (repo) => repo.gate('run', '--worktree', 'job', '--', 'echo', 'launched');

test(
  'gate.setup runs in a new worktree until it has succeeded, and its output stays off the agent’s',
  inWorld((world) => {
    const repo = world.repo();
    repo.git('config', 'gate.setup', `echo "set up $PWD"; test -e ${world.path('network')}`);
    const failed = run(repo);
    assert.equal([failed.code, failed.stdout], [1, '']);
    assert.match(failed.stderr, 'gate.setup failed with exit code 1');

    world.run('touch', ['network']);
    const retried = run(repo);
    assert.is(retried.stdout, 'launched\n');
    assert.match(retried.stderr, `set up ${world.path('repo.worktrees/job')}\n`);
    assert.not.match(run(repo).stderr, 'set up');
  }),
);

test(
  'a gate.setup from .gitgate waits for approval',
  inWorld((world) => {
    const repo = world.repo();
    repo.commit({ '.gitgate': `[gate]\n\tsetup = touch ${world.path('ran')}\n` });
    const approve = /`(git -C .* gate trust)`/.exec(run(repo).stderr)[1];
    assert.not.ok(existsSync(world.path('ran')));
    world.run('script', ['-qec', approve, '/dev/null'], { input: 'y\n' });
    run(repo);
    assert.ok(existsSync(world.path('ran')));
  }),
);

test(
  'runs that start together each get a worktree and a record of its cut',
  inWorld(async (world) => {
    const repo = world.repo();
    repo.git('switch', '-q', '-c', 'mine');
    repo.commit({ 'mine.txt': 'x' });
    const runs = ['a', 'b', 'c', 'd', 'e', 'f'].map(
      (name) => repo.start(CLI, ['run', '--worktree', name, '--', 'true']).done,
    );
    for (const { code, stderr } of await Promise.all(runs)) assert.is(code, 0, stderr);
    assert.is(repo.git('config', '--get-regexp', 'gatecut').split('\n').length, 6);
  }),
);

test(
  'with gate.cleanAtEnd, an end hook and a run end what they left, and not a live session’s process',
  inWorld(async (world) => {
    const repo = world.repo();
    repo.git('config', 'gate.cleanAtEnd', 'true');
    const [ending, live] = [startSession(repo), startSession(repo)];
    const pids = [ending.leak(), live.leak()];
    await ending.end();
    assert.equal(pids.map(isAlive), [false, true]);

    const { stdout, stderr } = repo.gate('run', '--', 'sh', '-c', 'sleep 3600 >/dev/null 2>&1 & echo $!');
    assert.equal([Number(stdout), ...pids].map(isAlive), [false, false, true]);
    assert.not.match(stderr, 'process');
    assert.equal([repo.marker().state, repo.errors()], ['ok', '']);
  }),
);

test.run();
