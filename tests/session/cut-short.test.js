import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { StandIn, startSession } from '../helpers/stand-in.js';
import { dyingAt, inWorld, killed } from '../helpers/world.js';

/** Plays a session under a green marker for each step at which its hook can be killed. `play` says if it was. */
function atEveryStep(play) {
  return inWorld(async (world) => {
    const repo = world.repo();
    repo.git('config', 'gate.govern', 'true');
    repo.git('switch', '-q', '-c', 'work');
    repo.commit({ 'work.txt': 'x' });
    repo.gate('end');
    let step = 1;
    for (let wasKilled = true; wasKilled; step++) {
      const session = new StandIn(repo);
      wasKilled = play(session, dyingAt(step)).signal === 'SIGKILL';
      await session.kill();
      await world.workersDone();
      assert.not.ok(session.row().ready, `ready after a kill at step ${step}`);
      const next = startSession(repo);
      assert.match(next.inherited, 'left.txt', `unseen after a kill at step ${step}`);
      rmSync(repo.path('left.txt'));
      await next.end();
    }
    assert.ok(step > 10, 'the kills fell inside the hook');
  });
}

function leaveFalseMerge(session) {
  session.prompt();
  session.repo.write({ 'left.txt': 'x' });
  session.declare('merge');
}

test(
  "what a session leaves is not taken for a person's own work, wherever its start hook was killed",
  atEveryStep((session, env) => {
    const result = session.hook('SessionStart', { source: 'startup' }, env);
    leaveFalseMerge(session);
    return result;
  }),
);

test(
  'debt is told and a false merge is not ready, wherever the end hook was killed',
  atEveryStep((session, env) => {
    session.start();
    leaveFalseMerge(session);
    return session.hook('SessionEnd', { reason: 'other' }, env);
  }),
);

test(
  'a process from before /clear keeps an owner, wherever the start after it was killed',
  inWorld(async (world) => {
    const repo = world.repo();
    let step = 1;
    for (let wasKilled = true; wasKilled; step++) {
      const before = startSession(repo);
      const leaked = before.leak();
      before.hook('SessionEnd', { reason: 'clear' });
      const after = new StandIn(repo, { pid: before.pid });
      wasKilled = after.hook('SessionStart', { source: 'clear' }, dyingAt(step)).signal === 'SIGKILL';
      await after.kill();
      assert.match(repo.gate('check').stdout, `pid ${leaked}`, `unseen after a kill at step ${step}`);
      await killed(leaked);
      repo.gate('end');
    }
    assert.ok(step > 10, 'the kills fell inside the hook');
  }),
);

test(
  'a start that fails once its session is saved still tells the debt of its own worktree',
  inWorld(async (world) => {
    const repo = world.repo();
    const first = startSession(repo);
    repo.write({ 'left.txt': 'x' });
    await first.end();
    rmSync(repo.path('.git/gate/store/events'), { recursive: true });
    repo.write({ '.git/gate/store/events': '' });
    assert.match(startSession(repo).inherited, 'left.txt');
    assert.match(repo.errors(), 'events');
  }),
);

test.run();
