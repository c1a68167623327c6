import { basename } from 'node:path';
import { exec } from './exec.ts';
import type { Platform, Proc, Service } from './platform.ts';

const PS_ROW = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+([\d.]+)\s+(\S+)\s+(\S+)\s+(\w{3} \w{3} +\d+ [\d:]{8} \d{4})\s+(.*)$/;
/** Python's interpreter lies in an application bundle of its own, and is no application. */
const APPLICATION = /^\/(?:(?! [-/]).)*(?<!\/Python)\.app\/Contents\/MacOS\//;

/** Both tools exit 1 in silence when nothing matches. `lstart` follows the locale and the time zone. */
async function ask(tool: 'ps' | 'lsof', args: string[]): Promise<string> {
  const { code, stdout, stderr } = await exec(tool, args, { env: { ...process.env, LC_ALL: 'C', TZ: 'UTC' } });
  if (code !== 0 && stdout.length === 0 && stderr.trim()) throw new Error(`${tool} failed: ${stderr.trim()}`);
  return stdout.toString();
}

/** `withEnvironment` is the output of `ps -E`, which appends the environment to the command. */
function parsePs(table: string, withEnvironment: string): Proc[] {
  const extended = new Map([...withEnvironment.matchAll(/^ *(\d+) +(.*)$/gm)].map(([, pid, line]) => [pid, line]));
  return table.split('\n').flatMap((row): Proc[] => {
    const [, pid, ppid, kilobytes, cpu, state, tty, started, command = ''] = PS_ROW.exec(row) ?? [];
    if (!pid || state?.startsWith('Z')) return [];
    const start = Date.parse(`${started} UTC`);
    return [
      {
        pid: Number(pid),
        ppid: Number(ppid),
        start,
        startedAt: start,
        name: basename(command.split(' ')[0] ?? '').replace(/^-/, ''),
        bytes: Number(kilobytes) * 1024,
        cpu: Number(cpu),
        terminal: !tty?.startsWith('?'),
        command: () => command,
        environment: () => (extended.get(pid) ?? '').slice(command.length).split(/ (?=\w+=)/),
        mark: () => undefined,
      },
    ];
  });
}

interface OpenFile {
  pid: number;
  name: string;
  /** `r`, `w`, or `u` for both. */
  access: string;
  type: string;
  /** For a unix socket, its address in the kernel. */
  device: string;
}

/** `lsof -F` prints a field a line: `p` opens a process, `f` opens one of its files, and the rest describe that file. */
async function openFiles(pids?: number[], filter: string[] = []): Promise<OpenFile[]> {
  if (pids?.length === 0) return [];
  const which = pids ? ['-a', '-p', pids.join(',')] : [];
  const output = await ask('lsof', ['-w', '-nP', ...which, ...filter, '-Fpfatdn']);
  return output.split(/^p/m).flatMap((block) =>
    block
      .split(/^f/m)
      .slice(1)
      .map((file) => {
        const fields = new Map(file.split('\n').map((line, index) => [index > 0 ? line[0] : 'f', line.slice(1)]));
        const [name = '', access = '', type = '', device = ''] = [...'natd'].map((key) => fields.get(key));
        return { pid: Number.parseInt(block, 10), name, access, type, device };
      }),
  );
}

const withPaths = (files: OpenFile[]): [number, string][] => files.map(({ pid, name }) => [pid, name]);

const portOf = (address: string): number => Number(address.split(':').at(-1));

/**
 * lsof names a TCP connection `LOCAL->REMOTE`. It names a unix socket by its path on the server's side, and by `->`
 * and the address of the server's socket on the client's.
 */
async function service(pids: number[]): Promise<Service> {
  const sockets = pids.length > 0 ? await openFiles(undefined, ['-iTCP', '-U']) : [];
  const listening = sockets.filter(({ pid, name }) => pids.includes(pid) && !name.includes('->'));
  const connections = listening.flatMap(({ pid: server, name, type, device }) => {
    if (type === 'unix')
      return sockets.filter((other) => other.name === `->${device}`).map(({ pid }) => ({ server, client: pid }));
    return sockets.flatMap((accepted) => {
      const [local = '', remote] = accepted.name.split('->');
      if (!remote || !pids.includes(accepted.pid) || portOf(local) !== portOf(name)) return [];
      return { server, client: sockets.find((other) => other.name === `${remote}->${local}`)?.pid };
    });
  });
  return { listeners: new Set(listening.map(({ pid }) => pid)), connections };
}

export const darwin: Platform = {
  // Start times are dates here, so they tell processes apart across boots by themselves.
  space: () => ({ machine: 'darwin', boot: 'darwin', namespace: 'darwin' }),
  isContained: () => false,
  async list(pids) {
    if (pids?.length === 0) return [];
    const which = pids ? ['-p', pids.join(',')] : ['-A'];
    const [table, withEnvironment] = await Promise.all([
      ask('ps', [...which, '-ww', '-o', 'pid=,ppid=,rss=,%cpu=,state=,tty=,lstart=,command=']),
      ask('ps', [...which, '-ww', '-E', '-o', 'pid=,command=']),
    ]);
    return parsePs(table, withEnvironment);
  },
  lostTerminal: async (pid) => (await openFiles([pid], ['-d', '0'])).some(({ name }) => name === '(revoked)'),
  isGraphical: (proc) => APPLICATION.test(proc.command().slice(0, 1024)),
  directories: async (pids) => new Map(withPaths(await openFiles(pids, ['-d', 'cwd']))),
  openPaths: async (pids) => withPaths(await openFiles(pids)),
  writtenPaths: async (pids) =>
    withPaths((await openFiles(pids)).filter(({ type, access }) => type === 'REG' && /[wu]/.test(access))),
  // There are no bind mounts here.
  mountPoints: () => [],
  async ports(pids) {
    const ports = new Map<number, number[]>();
    for (const { pid, name } of await openFiles(pids, ['-iTCP', '-sTCP:LISTEN']))
      ports.set(pid, [...new Set([...(ports.get(pid) ?? []), portOf(name)])]);
    return ports;
  },
  service,
};
