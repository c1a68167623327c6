import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cleanReasons, written } from '../helpers/leaks.js';
import { eventually, isAlive, kill } from '../helpers/world.js';
import { NAMES, STOP, withAgent } from './real.js';

// redis-server and nginx write their titles over their environment, so neither a session's tag nor the world's own
// entry finds them. SERVERS_BIN names a directory that has both, if they are not on PATH.

const PATH = [process.env.SERVERS_BIN ?? [], process.env.PATH, '/usr/sbin'].flat().join(':');

async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A redis-server and an nginx with one worker, which `command` starts as daemons that work in the repository. */
async function servers(repo, name) {
  const directory = repo.world.path(name);
  const ports = [await freePort(), await freePort()];
  mkdirSync(directory);
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path ${directory};`,
  );
  writeFileSync(
    `${directory}/nginx.conf`,
    `${process.getuid() === 0 ? 'user root;' : ''} pid ${directory}/nginx.pid; error_log ${directory}/log; events {}
    http { access_log off; ${temporary.join(' ')} server { listen 127.0.0.1:${ports[1]}; } }`,
  );
  writeFileSync(
    `${directory}/start`,
    `PATH=${PATH}
    redis-server --daemonize yes --bind 127.0.0.1 --port ${ports[0]} --save '' --pidfile ${directory}/redis.pid || exit
    nginx -e ${directory}/log -c ${directory}/nginx.conf || exit
    sleep 1`,
  );
  const pidIn = (file) => (existsSync(file) ? readFileSync(file, 'utf8').split(' ').map(Number).filter(Boolean) : []);
  let known = [];
  const pids = () => {
    const daemons = ['redis', 'nginx'].flatMap((server) => pidIn(`${directory}/${server}.pid`));
    known = [
      ...new Set([...known, ...daemons, ...daemons.flatMap((pid) => pidIn(`/proc/${pid}/task/${pid}/children`))]),
    ];
    return known;
  };
  return { command: `sh ${directory}/start`, ports, pids };
}

for (const name of NAMES.filter((agent) => ['claude', 'codex', 'gemini'].includes(agent)))
  test(
    `${name}: its redis-server and nginx are reported and ended, and a person's and a live session's are not`,
    withAgent(name, async (agent) => {
      const repo = agent.repo();
      const all = [await servers(repo, 'left'), await servers(repo, 'live'), await servers(repo, 'personal')];
      const [left, live, personal] = all;
      try {
        const working = await agent.start(repo, [{ sh: live.command }, { hang: true }], { unconfined: true });
        await working.waitForRequests(2);
        const meanwhile = () => {
          const { code, stderr } = repo.run('sh', ['-c', personal.command]);
          assert.is(code, 0, stderr);
          return {
            sh: `${left.command}; env -i GATE_TEST_WORLD=${repo.world.dir} setsid sleep 3600 </dev/null >/dev/null 2>&1 & sleep 1`,
          };
        };
        await agent.session(repo, [meanwhile, STOP], { unconfined: true });
        await eventually(() => all.every(({ pids }) => pids().length === 3));

        const { count, summary, items } = repo.json('check').findings.find(({ check }) => check === 'processes');
        assert.is(count, 4, items.join('\n'));
        for (const port of left.ports) assert.match(summary, String(port));
        const { ended } = repo.json('clean', '--yes');
        assert.is(ended.length, 4);
        assert.equal(
          all.map(({ pids }) => pids().filter(isAlive).length),
          [0, 3, 3],
        );
        assert.equal([repo.findings(), repo.errors()], [{}, '']);
      } finally {
        for (const pid of all.flatMap(({ pids }) => pids()).filter(isAlive)) kill(pid);
      }
    }),
  );

/** An MCP server that forks a helper as it starts, and another once the file `go` exists. */
const FORKING_SERVER = `
const { spawn } = require('child_process'), fs = require('fs');
const fork = (name) => spawn('sh', ['-c', 'sleep 3600 & echo $! >' + __dirname + '/' + name], { detached: true, stdio: 'ignore', env: { PATH: process.env.PATH, GATE_TEST_WORLD: __dirname } });
fork('early');
const timer = setInterval(() => fs.existsSync(__dirname + '/go') && (clearInterval(timer), fork('late')), 50);
require('readline').createInterface({ input: process.stdin }).on('close', () => process.exit()).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = method === 'initialize' ? { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'forking', version: '1' } } : method === 'tools/list' ? { tools: [] } : undefined;
  const error = result ? undefined : { code: -32601, message: 'unknown method' };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result, error }));
});`;

if (NAMES.includes('codex'))
  test(
    'codex: the helpers that its MCP server forks are reported',
    withAgent('codex', async (agent, world) => {
      const repo = agent.repo();
      writeFileSync(world.path('mcp.cjs'), FORKING_SERVER);
      const server = `mcp_servers.forking={required=true,command="${process.execPath}",args=["${world.path('mcp.cjs')}"]}`;
      const helpers = [];
      const fork = async () => {
        writeFileSync(world.path('go'), '');
        for (const name of ['early', 'late']) helpers.push(Number(await written(world.path(name))));
        return STOP;
      };
      await agent.session(repo, [fork], { options: { args: ['-c', server] } });
      const reasons = cleanReasons(repo);
      assert.equal(Object.keys(reasons).map(Number).sort(), helpers.toSorted());
      assert.is(reasons[helpers[1]], 'proved');
    }),
  );

test.run();
