import { exec } from './exec.ts';
import { groupBy } from './groups.ts';
import type { Connection, Service } from './platform.ts';
import { allPids, descriptors, link, read } from './proc-files.ts';

const TCP_ESTABLISHED = '01';
const TCP_LISTEN = '0A';
const UNIX_LISTEN = '00010000';

/** A socket that accepts connections. */
interface Listener {
  inode: string;
  port?: number;
  /** For each connection, the inode of the client's socket, where it is known. */
  peers(): Promise<(string | undefined)[]>;
}

const rowsOf = (text: string): string[][] => text.split('\n').map((row) => row.trim().split(/\s+/));

function tcpListeners(pid: number): Listener[] {
  const sockets = rowsOf(`${read(`${pid}/net/tcp`)}${read(`${pid}/net/tcp6`)}`).map((row) => {
    // An IPv6 socket shows an IPv4 address behind this prefix.
    const [local = '', remote = ''] = row.slice(1, 3).map((address) => address.replace(/^0{16}F{4}0{4}/, ''));
    return { local, remote, port: Number.parseInt(local.slice(-4), 16), state: row[3], inode: row[9] ?? '' };
  });
  const established = sockets.filter(({ state }) => state === TCP_ESTABLISHED);
  const inodes = new Map(established.map(({ local, remote, inode }) => [`${local} ${remote}`, inode]));
  return sockets
    .filter(({ state }) => state === TCP_LISTEN)
    .map(({ inode, port }) => ({
      inode,
      port,
      peers: async () =>
        established
          .filter((socket) => socket.port === port)
          .map(({ local, remote }) => inodes.get(`${remote} ${local}`)),
    }));
}

/** /proc does not say who is at the other end of a unix socket. Without `ss`, every client is an unknown one. */
async function unixPeers(inodes: string[]): Promise<(string | undefined)[]> {
  if (inodes.length === 0) return [];
  const table = await exec('ss', ['-xnH']).then(({ stdout }) => stdout.toString(), String);
  const peers = new Map(rowsOf(table).map((row) => [row.at(-3), row.at(-1)]));
  // A peer of 0 has hung up.
  return inodes.map((inode) => peers.get(inode)).filter((peer) => peer !== '0');
}

/** An accepted socket has the path of the one that listens. */
function unixListeners(pid: number): Listener[] {
  const sockets = rowsOf(read(`${pid}/net/unix`)).map((row) => ({
    listens: row[3] === UNIX_LISTEN,
    inode: row[6] ?? '',
    path: row.slice(7).join(' '),
  }));
  const accepted = (path: string): string[] =>
    sockets.filter((socket) => !socket.listens && socket.path === path).map(({ inode }) => inode);
  return sockets
    .filter(({ listens }) => listens)
    .map(({ inode, path }) => ({ inode, peers: () => unixPeers(accepted(path)) }));
}

const socketsOf = (pid: number): string[] =>
  [...descriptors(pid).values()].flatMap((name) => /^socket:\[(\d+)\]$/.exec(name)?.[1] ?? []);

/** The listening sockets that the processes hold, each with its holders. Each network namespace has its own tables. */
function heldListeners(pids: number[], listenersSeenBy: (pid: number) => Listener[]): [Listener, number[]][] {
  const held = new Map(pids.map((pid) => [pid, new Set(socketsOf(pid))]));
  const withSockets = pids.filter((pid) => held.get(pid)?.size);
  return [...groupBy(withSockets, (pid) => link(`${pid}/ns/net`)).values()]
    .flatMap((group) =>
      listenersSeenBy(group[0]).map((listener): [Listener, number[]] => [
        listener,
        group.filter((pid) => held.get(pid)?.has(listener.inode)),
      ]),
    )
    .filter(([, holders]) => holders.length > 0);
}

export async function ports(pids: number[]): Promise<Map<number, number[]>> {
  const found = new Map<number, number[]>();
  for (const [{ port = 0 }, holders] of heldListeners(pids, tcpListeners))
    for (const pid of holders) found.set(pid, [...new Set([...(found.get(pid) ?? []), port])]);
  return found;
}

/** In `server | tee log` the server relies on `tee`, since it dies when it writes to a pipe that nobody reads. */
function pipelines(pids: number[]): Connection[] {
  const readers = groupBy(pids, (pid) => link(`${pid}/fd/0`));
  return pids.flatMap((client) =>
    [link(`${client}/fd/1`), link(`${client}/fd/2`)]
      .filter((output) => output.startsWith('pipe:'))
      .flatMap((pipe) => readers.get(pipe) ?? [])
      .map((server) => ({ server, client })),
  );
}

export async function service(pids: number[]): Promise<Service> {
  const listeners = heldListeners(pids, (pid) => [...tcpListeners(pid), ...unixListeners(pid)]);
  const served = await Promise.all(
    listeners.map(async ([listener, servers]) => (await listener.peers()).map((peer) => ({ peer, servers }))),
  ).then((lists) => lists.flat());
  const everyone = served.length > 0 ? allPids() : [];
  const holders = new Map(everyone.flatMap((pid) => socketsOf(pid).map((inode) => [inode, pid] as const)));
  return {
    listeners: new Set(listeners.flatMap(([, servers]) => servers)),
    connections: [
      ...served.flatMap(({ peer = '', servers }) => servers.map((server) => ({ server, client: holders.get(peer) }))),
      ...pipelines(pids),
    ],
  };
}
