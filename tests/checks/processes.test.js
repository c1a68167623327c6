import { symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { platform } from '../../lib/host/processes.ts';
import { withOwnPids } from '../helpers/confined.js';
import { editSession, listener } from '../helpers/leaks.js';
import { StandIn, startSession } from '../helpers/stand-in.js';
import { CLI, eventually, inWorld, killed } from '../helpers/world.js';

const finding = (repo, name = 'processes') => repo.json('check').findings.find(({ check }) => check === name);

test(
  "a dead agent's 300 workers are one finding, and a live agent's identical ones are none",
  inWorld(async (world) => {
    const repo = world.repo();
    const [dead, live] = [startSession(repo), startSession(repo)];
    for (const { shell } of [dead, live])
      shell.run('sh', ['-c', 'for _ in $(seq 300); do sleep 3600 & done >/dev/null 2>&1']);
    assert.equal(repo.findings(), {});
    await dead.kill();
    const { count, items } = finding(repo);
    assert.is(count, 300);
    assert.match(items[0], /^\w+ x\d+: pid [\d ]+…, [\d.]+ MB, \d+% CPU, up \d+[sm]$/);
  }),
);

test(
  'a detached server is named with pid, port and age, and one that predates the session is not',
  inWorld(async (world) => {
    const repo = world.repo();
    const older = await listener(repo);
    const session = startSession(repo);
    const leaked = await listener(session.shell);
    await session.end();
    const { count, items } = finding(repo);
    assert.is(count, 1);
    assert.match(items[0], new RegExp(`pid ${leaked.pid}, port ${leaked.port}, .* up \\d+[sm]`));
    assert.not.match(items[0], `port ${older.port}`);
  }),
);

test(
  "an agent's servers are not debt at its end, and are if they outlive it",
  inWorld(async (world) => {
    const repo = world.repo();
    // One child as Claude Code starts an MCP server, and one with no tag, as Codex does.
    repo.write({
      '../agent.cjs': `const { spawn } = require('child_process');
      const pids = [{ CLAUDE_CODE_SESSION_ID: 'with-servers' }, {}].map((tag) => spawn('sleep', ['3600'], { env: { ...process.env, ...tag } }).pid);
      console.log(pids.join(' '));`,
    });
    const agent = world.start('node', ['agent.cjs']);
    const servers = (await eventually(() => agent.output.stdout)).trim().split(' ').map(Number);
    const session = startSession(repo, { id: 'with-servers', pid: agent.pid });
    session.hook('SessionEnd', { reason: 'other' });
    await world.workersDone();
    assert.is(repo.marker().state, 'ok');
    await session.kill();
    assert.equal(repo.findings(), { processes: 2 });
    for (const pid of servers) await killed(pid);
    assert.is(startSession(repo).inherited, '');
  }),
);

test(
  "a tagged process's children count, though they dropped the tag",
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    session.leak(`sh -c 'env -u CLAUDE_CODE_SESSION_ID sleep 3600 & wait'`);
    await session.kill();
    await eventually(() => finding(repo).count === 2);
  }),
);

test(
  "a live agent that a dead one started is nobody's leftover, and neither are its processes",
  inWorld(async (world) => {
    const repo = world.repo();
    const outer = startSession(repo);
    startSession(repo, { pid: outer.leak() }).leak();
    await outer.kill();
    assert.equal(repo.findings(), {});
  }),
);

test(
  'a daemon that others share is a notice and not debt',
  inWorld(async (world) => {
    const repo = world.repo();
    symlinkSync(world.run('sh', ['-c', 'command -v sleep']).stdout.trim(), world.path('bin/ssh-agent'));
    const session = startSession(repo);
    session.leak('ssh-agent 3600');
    await session.end();
    assert.is(repo.marker().state, 'ok');
    assert.match(repo.gate('status', '--json').stdout, '"check": "processes"');
    assert.is(startSession(repo).inherited, '');
  }),
);

test(
  'a reused pid is neither the agent nor its process',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    await session.kill();
    const stranger = world.orphan('sleep 3600');
    editSession(session, ({ process }) => {
      const reused = { ...process, pid: stranger, start: process.start - 1 };
      return { process: reused, spawned: [reused] };
    });
    assert.equal([session.row().liveness, repo.findings()], ['gone', {}]);
  }),
);

test(
  'a pattern never counts the gate, its children or its ancestors',
  inWorld((world) => {
    const repo = world.repo();
    repo.git('config', 'gate.self.process', `${world.dir}|${CLI} check --no-such`);
    assert.equal(repo.run('sh', ['-c', `git gate check; echo $? ${world.dir}`]).stdout, `0 ${world.dir}\n`);
  }),
);

test(
  'a pattern that backtracks for ever is unknown',
  inWorld((world) => {
    const repo = world.repo();
    world.start('sh', ['-c', 'sleep 3600; :', `${'a'.repeat(60)}!`]);
    repo.write({ '.git/info/exclude': '.gitgate', '.gitgate': '[gate "slow"]\nprocess = (a+)+$\ntimeout = 2s\n' });
    assert.equal(repo.findings(), { slow: 'unknown' });
  }),
);

// Where the tests themselves run in a container, a sandbox inside it cannot be told from that container's successor.
const onHost = process.platform === 'linux' && !platform.isContained() ? test : test.skip;

onHost(
  'from a sandbox no session is gone and no process check is green',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    const inside = (...args) => JSON.parse(withOwnPids(repo, 'git', ['gate', ...args, '--json']).stdout);
    assert.is(inside('status').sessions[0].liveness, 'unknown');
    assert.equal(
      inside('end').findings.map(({ check, unknown }) => [check, unknown]),
      [['processes', true]],
    );
    assert.is(session.row().liveness, 'live');
    await session.kill();
    assert.is(repo.with({ CODEX_SANDBOX: 'seatbelt' }).session(session.id).liveness, 'unknown');
    assert.is(new StandIn(repo).start(), '');
  }),
);

onHost(
  "a sandbox does not clear the host's process debt, though no session is open",
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    const leaked = session.leak('sleep 3599');
    await session.end();
    repo.git('config', 'gate.sleepers.process', '^sleep 3599$');
    const { findings } = JSON.parse(withOwnPids(repo, 'git', ['gate', 'end', '--json']).stdout);
    assert.equal(
      findings.map(({ check, unknown }) => [check, unknown]),
      [
        ['processes', true],
        ['sleepers', true],
      ],
    );
    assert.match(finding(repo).items[0], `pid ${leaked}`);
  }),
);

test(
  'only the files that a process has open for writing are its written paths',
  inWorld(async (world) => {
    world.run('touch', ['input']);
    const pid = world.orphan(`sh -c 'exec 3<input 4>>output 5>deleted; rm deleted; exec sleep 3600'`);
    await eventually(async () => (await platform.list([pid]))[0].name === 'sleep');
    assert.equal(await platform.writtenPaths([pid]), [[pid, world.path('output')]]);
  }),
);

test.run();
