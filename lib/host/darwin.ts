import { basename } from 'node:path';
import { exec } from './exec.ts';
import type { Platform, Proc } from './platform.ts';

const PS_ROW = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(\S+)\s+(\w{3} \w{3} +\d+ [\d:]{8} \d{4})\s+(.*)$/;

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
    const [, pid, ppid, kilobytes, state, tty, started, command = ''] = PS_ROW.exec(row) ?? [];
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
        terminal: !tty?.startsWith('?'),
        command: () => command,
        environment: () => (extended.get(pid) ?? '').slice(command.length).split(/ (?=\w+=)/),
      },
    ];
  });
}

/** `lsof -F` prints a field a line: `p` opens a process, and each `n` names one of its files. */
async function openFiles(pids?: number[], filter: string[] = []): Promise<[number, string[]][]> {
  if (pids?.length === 0) return [];
  const output = await ask('lsof', ['-w', '-nP', ...(pids ? ['-a', '-p', pids.join(',')] : []), ...filter, '-Fpn']);
  return output
    .split(/^p/m)
    .slice(1)
    .map((block) => [Number.parseInt(block, 10), [...block.matchAll(/^n(.*)$/gm)].map(([, name = '']) => name)]);
}

export const darwin: Platform = {
  // Start times are dates here, so they tell processes apart across boots by themselves.
  space: () => ({ machine: 'darwin', boot: 'darwin', namespace: 'darwin' }),
  isContained: () => false,
  async list(pids) {
    if (pids?.length === 0) return [];
    const which = pids ? ['-p', pids.join(',')] : ['-A'];
    const [table, withEnvironment] = await Promise.all([
      ask('ps', [...which, '-ww', '-o', 'pid=,ppid=,rss=,state=,tty=,lstart=,command=']),
      ask('ps', [...which, '-ww', '-E', '-o', 'pid=,command=']),
    ]);
    return parsePs(table, withEnvironment);
  },
  directories: async (pids) => new Map((await openFiles(pids, ['-d', 'cwd'])).map(([pid, [path = '']]) => [pid, path])),
  openPaths: async () =>
    (await openFiles()).flatMap(([pid, names]) => names.map((name): [number, string] => [pid, name])),
  // There are no bind mounts here.
  mountPoints: () => [],
  async ports(pids) {
    const sockets = await openFiles(pids, ['-iTCP', '-sTCP:LISTEN']);
    return new Map(
      sockets.map(([pid, names]) => [pid, [...new Set(names.map((name) => Number(name.split(':').at(-1))))]]),
    );
  },
};
