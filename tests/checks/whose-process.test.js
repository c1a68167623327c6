import { chmodSync, closeSync, openSync, readlinkSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { UNSHARE } from '../helpers/confined.js';
import { agentWithShell, cleanReasons, editSession, written } from '../helpers/leaks.js';
import { commandOf } from '../helpers/processes.js';
import { StandIn, startSession } from '../helpers/stand-in.js';
import { CLI, eventually, HOUR, inWorld, isAlive, killed, later, MINUTE } from '../helpers/world.js';

test(
  "a process with no environment is its session's, and the same from a person or a live session is not",
  inWorld(async (world) => {
    const repo = world.repo();
    const [dead, live] = [await agentWithShell(repo), await agentWithShell(repo)];
    const [leaked, working] = [await dead.leakBare(), await live.leakBare()];
    const personal = world.orphan('sleep 3600', { cwd: repo.dir });
    await dead.end();
    assert.equal(cleanReasons(repo, '--yes'), { [leaked]: 'proved' });
    assert.equal([leaked, working, personal].map(isAlive), [false, true, true]);
  }),
);

test(
  'a process that shows no command, as one does while it exits, is a leak only if it stays',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    const nameless = async (seconds) => {
      const pid = session.leak(`bash -c 'exec -a "" perl <<<"select undef, undef, undef, ${seconds}"'`);
      await eventually(() => commandOf(pid) === '');
      return pid;
    };
    const leaked = await nameless(3600);
    await nameless(0.6);
    await session.kill();
    assert.equal(cleanReasons(repo), { [leaked]: 'proved' });
  }),
);

test(
  'a leak is found after the pids have gone round, when they no longer show which process is the younger',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    const leaked = session.leak();
    // As if the agent had been given a higher pid than its leak, a whole round of pids ago.
    const pid = world.orphan('sleep 3600');
    editSession(session, ({ floor }) => ({ floor: { ...floor, pid, birthNumber: -(2 ** 22) } }));
    await session.kill();
    assert.equal(cleanReasons(repo), { [leaked]: 'proved' });
  }),
);

test(
  'what a run leaves with no environment is ended',
  inWorld((world) => {
    const repo = world.repo();
    const script = `env -i GATE_TEST_WORLD=${world.dir} sleep 3600 >/dev/null 2>&1 & echo $!`;
    const leaked = Number(repo.gate('run', '--', 'sh', '-c', script).stdout);
    assert.equal(repo.json('clean', '--yes').ended, [leaked]);
  }),
);

test(
  'the mark follows a session through a clear and through each resume',
  inWorld(async (world) => {
    const repo = world.repo();
    const first = await agentWithShell(repo);
    const leaked = [await first.leakBare()];
    first.hook('SessionEnd', { reason: 'clear' });
    const heir = startSession(repo, { pid: first.pid, source: 'clear' });
    assert.equal(cleanReasons(repo), {});
    await heir.end();
    for (let life = 0; life < 2; life++) {
      const resumed = await agentWithShell(repo, { options: { id: heir.id } });
      assert.equal(cleanReasons(repo), {});
      leaked.push(await resumed.leakBare());
      await resumed.end();
    }
    assert.equal(cleanReasons(repo), Object.fromEntries(leaked.map((pid) => [pid, 'proved'])));
  }),
);

test(
  'an agent that a dead one started, at work in another clone, keeps its processes',
  inWorld(async (world) => {
    const [repo, other] = [world.repo(), world.repo('other')];
    const outer = startSession(repo);
    const inner = await agentWithShell(other.with(outer.shell.env));
    await inner.sh('sleep 3600 &');
    await outer.end();
    assert.equal(cleanReasons(repo), {});
  }),
);

test(
  'a helper that an MCP server forks is proved if it began after the start, and only reported if before',
  inWorld(async (world) => {
    const repo = world.repo();
    const fork = (name) => `(sleep 3600 </dev/null & echo $! >${world.path(name)})`;
    repo.run('mkfifo', [world.path('requests')]);
    writeFileSync(world.path('mcp.sh'), `${fork('early')}; read -r _; ${fork('late')}`);
    const before = `cat ${world.path('requests')} | sh ${world.path('mcp.sh')} &\nuntil [ -s ${world.path('early')} ]; do sleep 0.02; done`;
    const session = await agentWithShell(repo, { before });
    writeFileSync(world.path('requests'), '\n');
    const [early, late] = [await written(world.path('early')), await written(world.path('late'))].map(Number);
    await session.end();
    assert.equal(cleanReasons(repo), { [early]: 'likely', [late]: 'proved' });
  }),
);

test(
  'where the agent cannot be marked, an orphan of its time and worktree is reported and never signalled',
  inWorld(async (world) => {
    const repo = world.repo();
    repo.write({ '../bin/prlimit': '#!/bin/sh\nexit 1\n' });
    chmodSync(world.path('bin/prlimit'), 0o755);
    const session = await agentWithShell(repo);
    const leaked = await session.leakBare();
    world.orphan('sleep 3600');
    await session.end();
    world.orphan('sleep 3600', { cwd: repo.dir });
    assert.equal(cleanReasons(repo, '--yes'), { [leaked]: 'likely' });
    assert.equal([repo.gate('clean', '--yes', String(leaked)).code, isAlive(leaked)], [1, true]);
  }),
);

for (const starter of ['the agent', 'a person'])
  test(
    `a program in a tmux session that the agent made is reported, in a server that ${starter} started`,
    inWorld(async (world) => {
      const repo = world.repo();
      const tmux = `tmux -S ${world.path('tmux')}`;
      const newSession = (name) => `${tmux} new-session -d -s ${name} -P -F '#{pane_pid}' sleep 3600`;
      const session = await agentWithShell(repo);
      const person = (line) => Number(repo.run('sh', ['-c', line]).stdout);
      if (starter === 'a person') person(`cd / && ${newSession('first')}`);
      const leaked = Number(await session.sh(newSession('server')));
      const visited = person(newSession('mine'));
      await eventually(() =>
        person(
          `sleep 0.1 | ${tmux} -C attach -t mine >/dev/null; ${tmux} display -p -t mine '#{session_last_attached}'`,
        ),
      );
      await session.end();
      const reasons = cleanReasons(repo, '--yes');
      assert.is(reasons[leaked], 'likely');
      assert.equal([repo.findings(), isAlive(leaked), isAlive(visited)], [{ processes: 1 }, true, true]);
    }),
  );

test(
  'an agent that runs on after its end hook becomes a leftover, and is ended only when named',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    session.hook('SessionEnd', { reason: 'other' });
    await world.workersDone();
    repo.gate('end');
    assert.equal(repo.findings(), {});
    const afterwards = repo.with(later(11 * MINUTE));
    assert.equal(afterwards.findings(), { processes: 1 });
    assert.equal([cleanReasons(afterwards, '--yes'), isAlive(session.pid)], [{ [session.pid]: 'agent' }, true]);
    assert.equal(afterwards.json('clean', '--yes', String(session.pid)).ended, [session.pid]);
    assert.equal(afterwards.findings(), {});
  }),
);

/** A silent session shields its file for as long as `lose` has not happened, and for an hour after its last sign. */
async function assertAbandoned(session, lose) {
  const { repo } = session;
  session.prompt();
  session.tool();
  repo.write({ 'left.txt': 'x' });
  const afterwards = repo.with(later(2 * HOUR));
  assert.equal(afterwards.findings(), {});
  await lose();
  assert.is(repo.findings().processes, undefined);
  assert.equal(afterwards.findings(), { processes: 1, uncommitted: 1 });
  assert.equal(cleanReasons(afterwards, '--yes'), { [session.pid]: 'agent' });
  assert.equal(afterwards.json('clean', '--yes', String(session.pid)).ended, [session.pid]);
}

test(
  'an agent that is silent after losing its terminal stops shielding its files',
  inWorld(async (world) => {
    const tmux = (...args) => world.run('tmux', ['-S', world.path('tmux'), ...args]).stdout;
    const pid = Number(tmux('new-session', '-d', '-P', '-F', '#{pane_pid}', `trap '' HUP; exec sleep 3600`));
    await assertAbandoned(startSession(world.repo(), { pid }), async () => {
      const terminal = readlinkSync(`/proc/${pid}/fd/0`);
      tmux('kill-server');
      await eventually(() => readlinkSync(`/proc/${pid}/fd/0`) !== terminal);
    });
  }),
);

test(
  'an agent that is silent after losing the session that started it stops shielding its files',
  inWorld(async (world) => {
    const repo = world.repo();
    const outer = startSession(repo);
    await assertAbandoned(startSession(repo, { pid: outer.leak() }), () => outer.end());
  }),
);

test(
  'the file of an agent that died with its container is told, in the restarted container and on the host',
  inWorld(async (world) => {
    const repo = world.repo();
    const container = (script, options) =>
      repo.start(
        'unshare',
        [...UNSHARE, '--pid', '--fork', '--kill-child', '--mount-proc', 'sh', '-c', script],
        options,
      );
    const session = new StandIn(repo, { pid: 1 });
    const hook = (event) => {
      const [, args, { input }] = session.hookCall(event, { source: 'startup', tool_name: 'Bash', tool_input: {} });
      return `echo '${input}' | ${CLI} ${args.join(' ')}`;
    };
    const work = `${['SessionStart', 'UserPromptSubmit', 'PreToolUse'].map(hook).join('; ')}; touch left.txt`;
    // The open descriptor keeps the kernel from giving the next container the same namespace number.
    const first = container(`${work}; echo up >../up; until [ -e ../die ]; do sleep 0.05; done`, {
      env: session.shell.env,
    });
    await written(world.path('up'));
    const namespace = openSync(`/proc/${first.pid}/ns/pid_for_children`);
    try {
      assert.is(repo.findings().uncommitted, undefined);
      repo.write({ '../die': '' });
      await first.done;
      const { findings } = JSON.parse((await container('git gate check --json').done).stdout);
      assert.equal(
        findings.map(({ check, unknown }) => [check, unknown]),
        [['uncommitted', undefined]],
      );
      if (readlinkSync('/proc/self/ns/pid') === 'pid:[4026531836]') assert.equal(repo.findings(), { uncommitted: 1 });
    } finally {
      closeSync(namespace);
    }
  }),
);

test(
  "a finished session's own hook, with its launcher and children, is no leftover",
  inWorld(async (world) => {
    const repo = world.repo();
    repo.gate('init', '--agent', 'claude');
    const session = startSession(repo);
    const { command } = JSON.parse(repo.read('.claude/settings.local.json')).hooks.SessionEnd[0].hooks[0];
    const toolHook = JSON.parse(repo.read('.claude/settings.local.json')).hooks.PreToolUse[0].hooks[0].command;
    repo.run('mkfifo', [world.path('payload')]);
    // Each waits for a payload that never comes.
    const waiting = [command, toolHook, `${CLI} hook claude SessionEnd`].map((line) =>
      session.shell.start('sh', ['-c', `exec sh -c "$0" <>${world.path('payload')}`, line]),
    );
    await eventually(() => world.pids(`CLAUDE_PID=${session.pid}`).length >= 5);
    await killed(session.pid);
    assert.equal(cleanReasons(repo), {});
    assert.ok(waiting.every(({ pid }) => isAlive(pid)));
  }),
);

test(
  "sixteen clean sessions that end together do not count each other's hooks",
  inWorld(async (world) => {
    const repo = world.repo();
    repo.gate('init', '--agent', 'claude');
    const { command } = JSON.parse(repo.read('.claude/settings.local.json')).hooks.SessionEnd[0].hooks[0];
    const sessions = Array.from({ length: 16 }, () => startSession(repo));
    const end = async (session, index) => {
      await sleep(index * 30);
      const [, , options] = session.hookCall('SessionEnd', { reason: 'other' });
      await session.shell.start('sh', ['-c', command], options).done;
      await session.kill();
    };
    await Promise.all(sessions.map(end));
    await world.workersDone();
    const history = repo.git('log', '-p', 'refs/notes/gate');
    assert.match(history, '"ended"');
    assert.not.match(history, '"check":"processes"');
  }),
);

test(
  'a server is no part of the gate because its arguments name it',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    repo.write({ '../idle.cjs': 'setInterval(() => {}, 1e6)' });
    session.leak('node ../idle.cjs --root /src/git-gate');
    session.leak(`sh -c 'sleep 3600; git gate end'`);
    await session.end();
    assert.equal(repo.findings(), { processes: 3 });
  }),
);

test(
  "a person's job from a tmux server that a session once started is not the session's when that server has gone",
  inWorld(async (world) => {
    const repo = world.repo();
    const socket = world.path('tmux');
    const session = await agentWithShell(repo);
    const server = Number(await session.sh(`cd / && tmux -S ${socket} new-session -d -P -F '#{pid}' sleep 3600`));
    await session.end();
    const job = `setsid sh -c 'echo $$ >${socket}.job; exec sleep 3600' & sleep 3600`;
    world.run('tmux', ['-S', socket, 'new-session', '-d', '-c', '/', job]);
    const pid = Number(await written(`${socket}.job`));
    world.run('tmux', ['-S', socket, 'kill-server']);
    await eventually(() => !isAlive(server));
    assert.not.ok(pid in cleanReasons(repo, '--yes'));
    assert.ok(isAlive(pid));
  }),
);

test.run();
