import { existsSync } from 'node:fs';
import { toolPath } from './darwin-ps.ts';
import { exec } from './exec.ts';
import type { Service } from './platform.ts';

export interface OpenFile {
  pid: number;
  name: string;
  /** `r`, `w`, or `u` for both. */
  access: string;
  type: string;
  /** For a unix socket, its address in the kernel. */
  device: string;
  isDeleted: boolean;
}

const ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', '\\': '\\' };

/** lsof prints `café` as `caf\xc3\xa9`. Older ones leave a backslash as it is, so such a name may be the real one. */
function unescaped(name: string): string {
  if (!name.includes('\\') || existsSync(name)) return name;
  return name.replace(
    /(?:\\x[0-9a-f]{2})+|\\([bfnrt\\])/g,
    (escapes, letter) => ESCAPES[letter] ?? Buffer.from(escapes.replaceAll('\\x', ''), 'hex').toString(),
  );
}

/**
 * `lsof -F` prints a field a line: `p` opens a process, `f` opens one of its files, and the rest describe that file.
 * It exits 1 in silence when something that was asked for does not exist.
 */
async function lsof(pids: number[] | undefined, filter: string[]): Promise<OpenFile[]> {
  const which = pids ? ['-a', '-p', pids.join(',')] : [];
  const { code, stdout, stderr } = await exec('lsof', ['-w', '-nP', ...which, ...filter, '-Fpfatdkn'], {
    env: { ...process.env, LC_ALL: 'C', PATH: toolPath() },
  });
  if (code !== 0 && stdout.length === 0 && stderr.trim()) throw new Error(`lsof failed: ${stderr.trim()}`);
  return stdout
    .toString()
    .split(/^p/m)
    .flatMap((block) =>
      block
        .split(/^f/m)
        .slice(1)
        .map((file) => {
          const fields = new Map(file.split('\n').map((line, index) => [index > 0 ? line[0] : 'f', line.slice(1)]));
          const [name = '', access = '', type = '', device = '', links] = [...'natdk'].map((key) => fields.get(key));
          const pid = Number.parseInt(block, 10);
          return { pid, name: unescaped(name), access, type, device, isDeleted: links === '0' };
        }),
    );
}

/**
 * What the processes have open, or all processes. This process is always asked about too: an answer without it comes
 * from an lsof that could not look, and must not pass for "nothing is in use".
 */
export async function openFiles(pids?: number[], descriptor?: 'cwd' | '0'): Promise<OpenFile[]> {
  if (pids?.length === 0) return [];
  const files = await lsof(pids && [...pids, process.pid], descriptor ? ['-d', descriptor] : []);
  if (!files.some(({ pid }) => pid === process.pid)) throw new Error('lsof listed no open files');
  return pids && !pids.includes(process.pid) ? files.filter(({ pid }) => pid !== process.pid) : files;
}

const portOf = (address: string): number => Number(address.split(':').at(-1));

export async function ports(pids: number[]): Promise<Map<number, number[]>> {
  const held = new Map<number, number[]>();
  for (const { pid, name } of pids.length > 0 ? await lsof(pids, ['-iTCP', '-sTCP:LISTEN']) : [])
    held.set(pid, [...new Set([...(held.get(pid) ?? []), portOf(name)])]);
  return held;
}

/**
 * lsof names a TCP connection `LOCAL->REMOTE`. It names a unix socket by its path on the server's side, and by `->`
 * and the address of the server's socket on the client's.
 */
export async function service(pids: number[]): Promise<Service> {
  const sockets = pids.length > 0 ? await lsof(undefined, ['-iTCP', '-U']) : [];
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
