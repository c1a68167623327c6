import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { httpRemote } from '../helpers/http-remote.js';
import { startSession } from '../helpers/stand-in.js';
import { eventually, inWorld, isAlive, kill } from '../helpers/world.js';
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
  'a server that refuses the ref fails no push, and its reason stays in sight until a publish succeeds',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const refusal = "printf 'GL-HOOK-ERR: \\033[31mno notes here\\n' >&2; exit 1";
    script(remote, 'hooks/update', `case $1 in refs/notes/*) ${refusal} ;; esac`);
    leaveDebt(a);
    const reason = /not shared with origin.*no notes here.*hook declined/;
    assert.not.match(await assertPushLands(remote, a), 'not shared');
    assert.match(await assertPushLands(remote, a), reason);
    assert.is(await assertPushLands(remote, a), '');
    assert.is(a.marker().state, 'debt');
    const { code, stderr } = a.gate('sync');
    assert.is(code, 1);
    for (const text of [stderr, a.json('status').warnings.join(), a.gate('doctor').stdout]) {
      assert.match(text, reason);
      assert.not.match(text, '\u001b');
    }
    assert.match(gateOk(a, 'status'), 'no notes here');
    assert.is(a.gate('doctor').code, 1);

    rmSync(remote.path('hooks/update'));
    await assertPushLands(remote, a);
    assert.equal(a.json('status').warnings, []);
    assert.not.match(a.gate('doctor').stdout, 'not shared');
  }),
);

test(
  'no push and no hook waits for a connection that hangs, and none of its processes outlives the worker',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const pid = world.path('pid');
    useSsh(remote, a, `trap '' TERM; sleep 3600 & echo $! >>${pid}; wait`);
    a.git('config', 'gate.govern', 'true');
    const session = startSession(a);
    a.commit({ 'work.txt': 'x' });
    assert.is(said(a, 'push'), '');
    const hanging = await eventually(() => existsSync(pid) && Number.parseInt(readFileSync(pid, 'utf8'), 10));
    assert.is(session.declare('ask', '-m', 'Why?').code, 0);
    session.stop();
    session.hook('SessionEnd', { reason: 'other' });
    assert.ok(isAlive(hanging), 'everything returned while the first connection still hung');
    assert.is(readFileSync(pid, 'utf8'), `${hanging}\n`, 'and nothing opened one of its own');

    const isWorker = (worker) =>
      isAlive(worker) && readFileSync(`/proc/${worker}/cmdline`, 'utf8').includes('\0worker\0');
    await eventually(() => {
      for (const worker of world.pids('GIT_GATE_CHILD=1').filter(isWorker)) kill(worker);
      return !isAlive(hanging);
    });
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
  'a push does not wait for another publisher of its clone',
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
  'where nobody shares, a failed look is silent, and a session that pushed does not ask again',
  inWorld(async (world) => {
    const remote = world.remote();
    const a = member(world, remote, 'a');
    useSsh(remote, a, 'exit 255');
    assert.is((await assertPushLands(remote, a)) + a.errors(), '');
    assert.equal(a.json('status').warnings, []);
    useSsh(remote, a, `echo >>${a.path('.git/looks')}`);
    const session = startSession(a);
    await assertPushLands(remote, a);
    session.declare('ask', '-m', 'Why?');
    await session.end();
    assert.is(a.read('.git/looks'), '\n');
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
    await assertPushLands(remote, prompting);
    assert.match(a.json('status').warnings.join(), /not shared.*prompts disabled/);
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
