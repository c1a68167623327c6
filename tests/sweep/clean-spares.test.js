import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { agentWithShell, cleanReasons, client, listener, nodeOrphan, written } from '../helpers/leaks.js';
import { startSession } from '../helpers/stand-in.js';
import { DAY, eventually, inWorld, isAlive, killed, later } from '../helpers/world.js';

const finding = (repo) => repo.json('check').findings.find(({ check }) => check === 'processes');
const safeCommand = (repo) => /`(git gate clean --yes[^`]*)`/.exec(finding(repo).remedy)?.[1];

test(
  'an acked server is spared, even when named and after more has leaked, until the ack expires',
  inWorld(async (world) => {
    const repo = world.repo();
    const first = startSession(repo);
    const server = await listener(first.shell);
    await first.end();
    assert.is(repo.gate('ack', 'processes', '-m', 'keep').code, 0);
    assert.match(repo.gate('clean', '--yes').stdout, /Left alone, since it was acked: "keep".*Nothing to end/s);
    const named = repo.gate('clean', '--yes', String(server.pid));
    assert.equal(
      [named.code, named.stderr],
      [1, `git gate: pid ${server.pid} is left alone, since it was acked: "keep".\n`],
    );
    const atTerminal = repo.run('script', ['-qec', `git gate clean --yes ${server.pid}`, '/dev/null']);
    assert.match(atTerminal.stdout, `end it yourself: \`kill ${server.pid}\``);

    const second = startSession(repo);
    const leaked = second.leak();
    await second.end();
    assert.equal(repo.json('clean', '--yes').ended, [leaked]);
    assert.ok(isAlive(server.pid));
    assert.equal(cleanReasons(repo.with(later(8 * DAY))), { [server.pid]: 'proved' });
  }),
);

test(
  "an ack of a project's own pattern spares what matches it",
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    const nap = `sleep 3600.${process.pid}`;
    const [matching, other] = [session.leak(nap), session.leak()];
    repo.git('config', 'gate.naps.process', `^${nap}$`);
    await session.end();
    repo.gate('ack', 'naps', '-m', 'wanted');
    assert.equal(cleanReasons(repo), { [matching]: 'acked', [other]: 'proved' });
  }),
);

for (const kind of ['TCP', 'a unix socket'])
  test(
    `a server that a live session uses over ${kind} is spared with what it needs, and a leftover client spares nothing`,
    inWorld(async (world) => {
      const repo = world.repo();
      const [dead, live] = [startSession(repo), startSession(repo)];
      const path = (name) => (kind === 'TCP' ? undefined : world.path(name));
      const database = await listener(dead.shell, path('database'));
      const idleClient = await client(dead.shell, database);
      const address = JSON.stringify(path('app') ? { path: path('app') } : { port: 0, host: '127.0.0.1' });
      const app = await nodeOrphan(
        dead.shell,
        `const net = require('net');
        net.connect(${JSON.stringify(database.address)}).on('error', () => {}).once('data', () =>
          net.createServer((socket) => socket.resume().on('error', () => {}).write('hi')).listen(${address}, function () { ready(this.address().port) }))`,
      );
      const user = await client(live.shell, {
        address: { ...JSON.parse(address), port: Number(app.value) || undefined },
      });
      await dead.end();

      const { stdout } = repo.gate('clean', '--yes');
      assert.match(stdout, `(pid ${user}) is connected to it`);
      assert.equal([app.pid, database.pid, idleClient].map(isAlive), [true, true, false]);
      assert.is(safeCommand(repo), undefined);
      await killed(user);
      assert.equal(repo.json('clean', '--yes').ended.toSorted(), [app.pid, database.pid].toSorted());
    }),
  );

/** Has the session start a process manager. `order` has that start a child with some environment, and gives its pid. */
async function startManager(session) {
  const { world } = session.repo;
  const socket = world.path('manager');
  writeFileSync(
    `${socket}.cjs`,
    `require('net').createServer((socket) => socket.on('data', (env) =>
      socket.end(String(require('child_process').spawn('sleep', ['3600'], { env: JSON.parse(env), stdio: 'ignore' }).pid))
    )).listen('${socket}', () => require('fs').writeFileSync('${socket}.up', String(process.pid)))`,
  );
  await session.sh(`CLAUDE_CODE_SESSION_ID=${session.id} node ${socket}.cjs &`);
  const order = async (env) => {
    const connection = connect(socket);
    connection.write(JSON.stringify({ ...world.env, ...env }));
    return Number(Buffer.concat(await connection.toArray()));
  };
  return { manager: Number(await written(`${socket}.up`)), order };
}

test(
  'a manager is spared for a child that a person had it start while the session was idle',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = await agentWithShell(repo);
    session.prompt();
    const { manager, order } = await startManager(session);
    session.stop();
    await sleep(100);
    const child = await order({});
    await session.end();
    assert.equal([cleanReasons(repo, '--yes'), isAlive(child)], [{ [manager]: 'manager' }, true]);
  }),
);

test(
  "a process manager that has started a child for a person or a live session is spared, and that child is nobody's leftover",
  inWorld(async (world) => {
    const repo = world.repo();
    const [live, dead] = [startSession(repo), await agentWithShell(repo)];
    const { manager, order } = await startManager(dead);
    await dead.end();
    for (const env of [{}, live.shell.env]) {
      const child = await order(env);
      assert.equal(cleanReasons(repo, '--yes'), { [manager]: 'manager' });
      assert.equal([isAlive(child), repo.findings()], [true, { processes: 1 }]);
      await killed(child);
    }
    const own = await order(dead.shell.env);
    assert.equal(repo.json('clean', '--yes').ended.toSorted(), [manager, own].toSorted());
  }),
);

test(
  'a virtual machine is spared with its wrapper',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    repo.run('sh', ['-c', `cp "$(command -v sleep)" ${world.path('bin/qemu-system-x86_64')}`]);
    session.leak(`sh -c 'qemu-system-x86_64 3600; :'`);
    await session.end();
    assert.equal(Object.values(cleanReasons(repo, '--yes')), ['application', 'application']);
  }),
);

test(
  'a program with windows is spared, unless it runs headless',
  inWorld(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    // Any library will do under the toolkit's name.
    copyFileSync(/\/\S+\/libm[.-]\S+/.exec(readFileSync('/proc/self/maps', 'utf8'))[0], world.path('libgtk-3.so.0'));
    repo.write({ '../app.sh': 'read -r _ <>"$1"' });
    repo.run('mkfifo', [world.path('never')]);
    const start = (flag) => session.leak(`env LD_PRELOAD=${world.path('libgtk-3.so.0')} sh ../app.sh ../never ${flag}`);
    const [editor, browser] = [start(''), start('--headless=new')];
    await session.end();
    assert.equal(cleanReasons(repo), { [editor]: 'application', [browser]: 'proved' });
  }),
);

test(
  'named pids end only those, and a stranger, a live session’s process and a word are refused',
  inWorld(async (world) => {
    const repo = world.repo();
    const [dead, live] = [startSession(repo), startSession(repo)];
    const [first, second, unnamed, working] = [dead.leak(), dead.leak(), dead.leak(), live.leak()];
    const stranger = world.orphan('sleep 3600');
    await dead.end();
    for (const word of ['sleep', '0', '-1', '1.5']) {
      const { code, stderr } = repo.gate('clean', '--yes', String(first), word);
      assert.equal([code, isAlive(first)], [1, true], word);
      assert.match(stderr, 'is not a pid');
    }
    const { code, stdout, stderr } = repo.gate('clean', '--yes', ...[first, stranger, working, second].map(String));
    assert.is(code, 1);
    assert.match(stdout, 'Ended 2 processes.');
    for (const pid of [stranger, working]) assert.match(stderr, `pid ${pid} is left alone, since no finished session`);
    assert.equal([first, second, unnamed, stranger, working].map(isAlive), [false, false, true, true, true]);
    assert.match(repo.gate('clean', '--yes', '--session', 'nobody').stderr, 'unknown session "nobody"');
    const again = repo.gate('clean', '--yes', String(first));
    assert.equal([again.code, isAlive(unnamed)], [0, true]);
    assert.match(again.stdout, 'No longer running');
  }),
);

for (const count of [30, 200])
  test(
    `the finding's command ends ${count} recorders, and not the server, its log's reader or another worktree's leftover`,
    inWorld(async (world) => {
      const repo = world.repo();
      const [session, elsewhere] = [startSession(repo), startSession(repo.worktree('other'))];
      const other = elsewhere.leak();
      repo.write({
        '../server.cjs': `require('net').createServer().listen(0, '127.0.0.1', function () { console.log(this.address().port) })`,
      });
      session.shell.run('sh', ['-c', '(export PART=server; node ../server.cjs | cat >../port &) >/dev/null 2>&1']);
      const port = (await written(world.path('port'))).trim();
      session.shell.run('sh', ['-c', `for _ in $(seq ${count}); do PART=recorder sleep 3600 & done >/dev/null 2>&1`]);
      await eventually(() => world.pids('PART=recorder').length === count);
      await session.end();
      await elsewhere.end();

      const { summary, items } = finding(repo);
      assert.is(
        summary,
        `2 processes outlived a session (a server on port ${port}), and ${count} more that nobody uses`,
      );
      assert.match(items[0], `port ${port}`);
      const command = safeCommand(repo);
      assert.ok(command.length < 400);
      assert.is(repo.run('sh', ['-c', command]).code, 0);
      assert.equal(
        [world.pids('PART=recorder').length, world.pids('PART=server').length, isAlive(other)],
        [0, 2, true],
      );
    }),
  );

test.run();
