import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { httpRemote } from '../helpers/http-remote.js';
import { eventually, inWorld, isAlive } from '../helpers/world.js';
import { gateOk, leaveDebt, markersOf, member, push, said, script, sharing } from './team.js';

async function assertPushLands(remote, repo) {
  const commit = repo.commit({ [`file-${repo.git('rev-list', '--count', 'HEAD')}`]: 'x' });
  const text = await push(repo);
  assert.is(remote.git('rev-parse', 'main'), commit);
  return text;
}

/** Stands in for ssh, and runs the command here. Only the gate's own connections run `forGate` first. */
function useSsh(remote, repo, forGate) {
  const ssh = script(repo, '.git/ssh', `[ -n "$GIT_GATE_CHILD" ] && { ${forGate}; }\nexec sh -c "$2"`);
  repo.git('config', 'core.sshCommand', ssh);
  repo.git('config', 'ssh.variant', 'simple');
  repo.git('remote', 'set-url', 'origin', `127.0.0.1:${remote.dir}`);
}

test(
  'a server that refuses the ref fails no push, and "not shared" is said once',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    script(remote, 'hooks/update', 'case $1 in refs/notes/*) exit 1 ;; esac');
    leaveDebt(a);
    assert.match(await assertPushLands(remote, a), /not shared with origin: .*hook declined/);
    assert.is(await assertPushLands(remote, a), '');
    assert.match(a.errors(), 'hook declined');
    assert.is(a.marker().state, 'debt');
    const { code, stderr } = a.gate('sync');
    assert.is(code, 1);
    assert.match(stderr, /^git gate: not shared with origin: .*hook declined.*\n$/);
  }),
);

test(
  'a connection that hangs is given up, and none of its processes is left',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const pid = world.path('pid');
    useSsh(remote, a, `[ -f ${pid} ] || { trap '' TERM; sleep 3600 & echo $! >${pid}; wait; }`);
    gateOk(a, 'end');
    const text = await assertPushLands(remote, a);
    // On a busy machine the remote is not blamed, and a worker gets through at the second try.
    assert.is(text.includes('no answer in time'), markersOf(remote).length === 0);
    await eventually(() => !isAlive(Number(readFileSync(pid, 'utf8'))));
  }),
);

test(
  "a slow remote gets the ledger after the push, through the user's own ssh command",
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const landed = `git --git-dir=${remote.dir} cat-file -e main:file-1`;
    useSsh(remote, a, `case $2 in *receive-pack*) until ${landed}; do sleep 0.1; done ;; esac`);
    gateOk(a, 'end');
    assert.is(await assertPushLands(remote, a), '');
    assert.is(markersOf(remote).length, 1);
  }),
);

test(
  'a push that runs out of time before it could ask the remote leaves the ledger to a worker',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    gateOk(a, 'end');
    symlinkSync(JSON.stringify({ pid: world.orphan('sleep 3600') }), a.path('.git/gate/publish.lock'));
    assert.is(said(a, 'push'), '');
    rmSync(a.path('.git/gate/publish.lock'));
    await world.workersDone();
    assert.is(markersOf(remote).length, 1);
  }),
);

test(
  'where nobody shares, a failed look is silent and a slow remote is waited for only once',
  inWorld(async (world) => {
    const remote = world.remote();
    const a = member(world, remote, 'a');
    useSsh(remote, a, 'exit 255');
    assert.is((await assertPushLands(remote, a)) + a.errors(), '');
    useSsh(remote, a, `git --git-dir=${remote.dir} rev-list --count main >>${a.path('.git/commits')}; sleep 0.5`);
    await assertPushLands(remote, a);
    await assertPushLands(remote, a);
    assert.is(a.read('.git/commits'), '2\n4\n', 'the first look comes before its push, and the second after');
  }),
);

test(
  'a password is never asked for inside the hook',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const server = await httpRemote(remote);
    const answer = `case $1 in User*) echo ${server.username} ;; *) echo ${server.password} ;; esac`;
    const askpass = script(a, '.git/askpass', `[ -n "$GIT_GATE_CHILD" ] && : >${world.path('asked')}\n${answer}`);
    a.git('remote', 'set-url', 'origin', server.url);
    a.git('config', 'core.askPass', askpass);
    gateOk(a, 'end');
    const prompting = a.with({ GIT_ASKPASS: askpass, SSH_ASKPASS: askpass });
    assert.match(await assertPushLands(remote, prompting), /not shared.*prompts disabled/);
    assert.not.ok(existsSync(world.path('asked')));
    gateOk(prompting, 'sync');
    assert.is(markersOf(remote).length, 1);
  }),
);

test(
  'a broken ledger, config or launcher fails neither a push nor a new worktree',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    for (const name of ['unsettled', 'cache'])
      rmSync(a.path('.git/gate/store', name), { recursive: true, force: true });
    a.write({ '.git/gate/store/unsettled': 'not a directory', '.git/gate/store/cache': '', '.gitgate': '[[' });
    await assertPushLands(remote, a);
    assert.match(a.errors(), 'cache');
    a.worktree('one');
    a.git('config', 'gate.prePush', 'block');
    a.write({ '.git/gate-hook': 'exit 1' });
    await assertPushLands(remote, a);
    a.worktree('two');
    assert.is(said(a, 'checkout', '-b', 'three'), '');
  }),
);

test.run();
