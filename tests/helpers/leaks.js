import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { StandIn } from './stand-in.js';
import { eventually } from './world.js';

/** Changes fields of an unsettled session's private record. */
export function editSession({ repo, id }, change) {
  const file = repo.path(`.git/gate/store/unsettled/session.${id}.json`);
  const record = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify({ ...record, ...change(record) }));
}

/** The text of a file, once something has written it. */
export const written = (file) => eventually(() => existsSync(file) && readFileSync(file, 'utf8'));

/** Starts a Node script as an orphan with the repository's environment, and waits until it calls `ready(value)`. */
export async function nodeOrphan({ world, env, dir }, script) {
  const file = world.path(`${randomUUID()}.cjs`);
  writeFileSync(
    file,
    `const ready = (value = 'up') => require('fs').writeFileSync(__filename + '.up', String(value));\n${script}`,
  );
  const pid = world.orphan(`node ${file}`, { env, cwd: dir });
  return { pid, value: await written(`${file}.up`) };
}

/** A server on a free port of loopback, or on a unix socket at `path`. */
export async function listener(repo, path) {
  const address = JSON.stringify(path ? { path } : { port: 0, host: '127.0.0.1' });
  const { pid, value } = await nodeOrphan(
    repo,
    `require('net').createServer((socket) => socket.resume().on('error', () => {}).write('hello')).listen(${address}, function () { ready(this.address().port) })`,
  );
  return { pid, port: value, address: path ? { path } : { port: Number(value), host: '127.0.0.1' } };
}

/** A process that stays connected to a `listener`. Returns its pid. */
export async function client(repo, { address }) {
  const script = `require('net').connect(${JSON.stringify(address)}).on('data', () => ready()).on('error', () => {}); setInterval(() => {}, 1e6)`;
  return (await nodeOrphan(repo, script)).pid;
}

/** What `clean` would do, as each pid's reason. */
export function cleanReasons(repo, ...args) {
  return Object.fromEntries(repo.json('clean', ...args).processes.map(({ pid, reason }) => [pid, reason]));
}

/** A stand-in whose agent runs shell commands as its own children, so that they inherit what a real agent's would. */
export async function agentWithShell(repo, { before = '', options } = {}) {
  const orders = repo.world.path(randomUUID());
  repo.run('mkfifo', [orders]);
  writeFileSync(
    `${orders}.sh`,
    `exec 9<>${orders}\n${before}\necho up >${orders}.up\nwhile read -r line <&9; do eval "$line" 9<&-; done`,
  );
  const pid = repo.world.orphan(`sh ${orders}.sh`, { cwd: repo.dir, env: repo.env });
  await written(`${orders}.up`);
  const session = new StandIn(repo, { ...options, pid });
  session.start();
  /** Runs one line, and returns what it printed. */
  session.sh = async (line) => {
    const output = repo.world.path(randomUUID());
    writeFileSync(orders, `(${line}\t) >${output} 2>&1; echo done >${output}.done\n`);
    await written(`${output}.done`);
    return readFileSync(output, 'utf8').trim();
  };
  /** Starts a command with no environment but the entry by which the world finds its processes. Returns its pid. */
  session.leakBare = async (command = 'sleep 3600') =>
    Number(await session.sh(`env -i GATE_TEST_WORLD=${repo.world.dir} ${command} >/dev/null 2>&1 & echo $!`));
  return session;
}
