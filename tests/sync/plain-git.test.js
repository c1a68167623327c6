import { appendFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inWorld } from '../helpers/world.js';
import { gateOk, init, leaveDebt, member, openWork, push, sharing } from './team.js';

// What people do with git itself, in a clone that has run `init`.

test(
  'a line that is added to the pre-push hook runs',
  inWorld((world) => {
    const { a } = sharing(world);
    a.commit({ 'a.txt': 'x' });
    appendFileSync(a.path('.git/hooks/pre-push'), 'echo my check fails >&2; exit 1\n');
    const { code, stderr } = a.run('git', ['push']);
    assert.equal([code, stderr.includes('my check fails')], [1, true]);
  }),
);

test(
  "a bare clone's worktree still pulls, and gets the ledger by sync",
  inWorld((world) => {
    const { remote, a } = sharing(world);
    const main = world.clone(remote, 'bare.git', '--bare').worktree('main', '--checkout');
    init(main);
    const head = a.commit({ 'a.txt': 'x' });
    a.git('push', '-q', '--no-verify');
    main.git('pull', '-q', '--ff-only');
    assert.is(main.git('rev-parse', 'HEAD'), head);
    leaveDebt(a);
    gateOk(a, 'sync');
    assert.equal(openWork(main, 'sync'), ['debt main']);
  }),
);

test(
  "the board says so when a fetch no longer brings the team's sessions",
  inWorld((world) => {
    const { a } = sharing(world);
    a.git('remote', 'set-branches', 'origin', '*');
    assert.match(gateOk(a, 'status'), 'no longer brings');
    gateOk(a, 'sync');
    assert.not.match(gateOk(a, 'status'), 'no longer brings');
  }),
);

test(
  "once the remote has no ledger, a push takes the team's old debt off the board, and the warning does not last",
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    leaveDebt(a);
    gateOk(a, 'sync');
    const b = member(world, remote, 'b');
    assert.equal(openWork(b, 'fetch'), ['debt main']);
    remote.git('update-ref', '-d', 'refs/notes/gate');
    await push(b);
    assert.equal(openWork(b), []);
    assert.match(gateOk(b, 'status'), 'starts sharing again for everyone');
    await push(b);
    assert.not.match(gateOk(b, 'status'), 'not shared');
  }),
);

test(
  'under publish = always, an ack reaches the team with no push',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    a.git('config', 'gate.publish', 'always');
    leaveDebt(a);
    await world.workersDone();
    const b = member(world, remote, 'b');
    assert.equal(openWork(b, 'fetch'), ['debt main']);
    gateOk(a, 'ack', 'uncommitted', '-m', 'kept');
    await world.workersDone();
    assert.equal(openWork(b, 'fetch'), []);
  }),
);

test.run();
