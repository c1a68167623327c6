import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inWorld } from '../helpers/world.js';
import { gateOk, LEDGER, leaveDebt, markersOf, member, push, script, sharing } from './team.js';

/** Has the remote run `rule` on each new commit of any ref, as `$commit`. */
function setRule(remote, rule, refusal) {
  const commits = '$(git rev-list "$3" --not --all)';
  script(remote, 'hooks/update', `for commit in ${commits}; do ${rule} || { echo "${refusal}"; exit 1; }; done`);
}

test(
  "a rule on authors and messages takes the ledger's commits, or its words are shown",
  inWorld(async (world) => {
    const remote = world.remote();
    const a = member(world, remote, 'a');
    const wanted = '^User a test@example.com User a test@example.com OPS-[0-9]';
    setRule(remote, `git log -1 --format='%an %ae %cn %ce %s' $commit | grep -q '${wanted}'`, 'Name a ticket');
    assert.match(a.gate('sync').stderr, /Name a ticket.*gate\.message/);
    a.commit({ '.gitgate': '[gate]\nmessage = OPS-1 sessions\n' }, 'OPS-2 settings');
    gateOk(a, 'sync');
    leaveDebt(a);
    await push(a);
    assert.is(markersOf(remote)[0].state, 'debt');
  }),
);

test(
  'gate.sign signs from sync and from a worker, and a signer that fails is named',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const key = world.path('key');
    assert.is(world.run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]).code, 0);
    remote.write({ signers: `test@example.com ${a.read('../key.pub')}` });
    setRule(remote, 'git -c gpg.ssh.allowedSignersFile=signers verify-commit $commit', 'Sign your commits');
    leaveDebt(a);
    assert.match(a.gate('sync').stderr, 'Sign your commits');
    a.git('config', 'gate.sign', 'true');
    a.git('config', 'gpg.format', 'ssh');
    assert.match(a.gate('sync').stderr, /signingkey/i);
    a.git('config', 'user.signingKey', key);
    gateOk(a, 'sync');
    leaveDebt(a, 2);
    await push(a);
    assert.is(markersOf(remote)[0].findings[0].count, 2);
  }),
);

test(
  "each ledger commit is a second after its parent, and none bears the machine's name",
  inWorld((world) => {
    const { remote, a } = sharing(world);
    gateOk(a, 'end');
    gateOk(a, 'sync');
    a.git('config', '--global', '--unset', 'user.email');
    leaveDebt(a);
    gateOk(a, 'sync');
    assert.equal(remote.git('log', '--format=%at %ct %ae %ce', LEDGER).split('\n'), [
      '86402 86402 git-gate@localhost git-gate@localhost',
      '86401 86401 test@example.com test@example.com',
      '86400 86400 test@example.com test@example.com',
    ]);
  }),
);

test(
  "gate.label names a clone on a teammate's board",
  inWorld((world) => {
    const { remote, a } = sharing(world);
    a.git('config', 'gate.label', 'build box 7');
    leaveDebt(a);
    gateOk(a, 'sync');
    const b = member(world, remote, 'b');
    assert.is(b.json('status').clones[0].label, 'build box 7');
    assert.match(gateOk(b, 'status'), 'build box 7');
  }),
);

test.run();
