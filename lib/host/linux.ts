import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { once } from './async.ts';
import type { PidSpace, Platform, Proc } from './platform.ts';

const TICKS_PER_SECOND = 100;
const PAGE_BYTES = 4096;
const INITIAL_PID_NAMESPACE = 'pid:[4026531836]';
const TCP_LISTEN = '0A';

/** A process may exit at any moment, and another user's is closed to us. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const read = (path: string): string => attempt(() => readFileSync(`/proc/${path}`, 'utf8')) ?? '';
const link = (path: string): string => attempt(() => readlinkSync(`/proc/${path}`)) ?? '';
const names = (path: string): string[] => attempt(() => readdirSync(`/proc/${path}`)) ?? [];

const allPids = (): number[] => readdirSync('/proc').map(Number).filter(Boolean);

const bootTime = once((): number => Date.now() - Number.parseFloat(read('uptime')) * 1000);

function describe(pid: number): Proc[] {
  const stat = read(`${pid}/stat`);
  if (!stat) return [];
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ', 22);
  if (fields[0] === 'Z' || fields[0] === 'X') return [];
  const start = Number(fields[19]);
  return [
    {
      pid,
      ppid: Number(fields[1]),
      start,
      startedAt: bootTime() + (start * 1000) / TICKS_PER_SECOND,
      name: stat.slice(stat.indexOf('(') + 1, nameEnd),
      bytes: Number(fields[21]) * PAGE_BYTES,
      terminal: fields[4] !== '0',
      command: once(() => read(`${pid}/cmdline`).replaceAll('\0', ' ').trim()),
      environment: once(() => read(`${pid}/environ`).split('\0')),
    },
  ];
}

function listeningSockets(): Map<string, number> {
  const rows = `${read('net/tcp')}${read('net/tcp6')}`.split('\n').map((row) => row.trim().split(/\s+/));
  return new Map(
    rows
      .filter((row) => row[3] === TCP_LISTEN)
      .map((row) => [`socket:[${row[9]}]`, Number.parseInt(row[1]?.split(':')[1] ?? '', 16)]),
  );
}

const space = once(
  (): PidSpace => ({
    machine: read('sys/kernel/hostname').trim(),
    boot: read('sys/kernel/random/boot_id').trim(),
    namespace: link('self/ns/pid'),
  }),
);

export const linux: Platform = {
  space,
  isContained: (from = space()) => from.namespace !== INITIAL_PID_NAMESPACE,
  list: async (pids = allPids()) => pids.flatMap(describe),
  pipedChildren: (pid) =>
    names(`${pid}/task`)
      .flatMap((task) => read(`${pid}/task/${task}/children`).split(' '))
      .filter((child) => child && /^(pipe|socket):/.test(link(`${child}/fd/0`)))
      .map(Number),
  directories: async (pids) => new Map(pids.map((pid) => [pid, link(`${pid}/cwd`)])),
  openPaths: async () =>
    allPids().flatMap((pid) =>
      ['exe', ...names(`${pid}/fd`).map((fd) => `fd/${fd}`)].map((name): [number, string] => [
        pid,
        link(`${pid}/${name}`),
      ]),
    ),
  mountPoints: () =>
    read('self/mountinfo')
      .split('\n')
      .flatMap((line) => line.split(' ')[4] ?? [])
      .map((path) => path.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)))),
  async ports(pids) {
    const sockets = listeningSockets();
    if (sockets.size === 0) return new Map();
    const portsOf = (pid: number): number[] =>
      names(`${pid}/fd`).flatMap((fd) => sockets.get(link(`${pid}/fd/${fd}`)) ?? []);
    return new Map(pids.map((pid) => [pid, [...new Set(portsOf(pid))]]));
  },
};
