import { constants } from 'node:fs';
import { once } from './async.ts';
import { exec } from './exec.ts';
import { birthNumber, pidsSince } from './linux-pid-order.ts';
import { ports, service } from './linux-sockets.ts';
import type { PidSpace, Platform, Proc } from './platform.ts';
import { allPids, descriptors, link, names, read } from './proc-files.ts';

const TICKS_PER_SECOND = 100;
const PAGE_BYTES = 4096;
const INITIAL_PID_NAMESPACE = 'pid:[4026531836]';
const WINDOW_TOOLKIT = /\/lib(gtk-|Qt\dGui)/;

const bootTime = once((): number => Date.now() - Number.parseFloat(read('uptime')) * 1000);

function describe(pid: number): Proc[] {
  const stat = read(`${pid}/stat`);
  if (!stat) return [];
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ', 22);
  if (fields[0] === 'Z' || fields[0] === 'X') return [];
  const start = Number(fields[19]);
  const startedAt = bootTime() + (start * 1000) / TICKS_PER_SECOND;
  const cpuTime = ((Number(fields[11]) + Number(fields[12])) * 1000) / TICKS_PER_SECOND;
  return [
    {
      pid,
      ppid: Number(fields[1]),
      start,
      startedAt,
      name: stat.slice(stat.indexOf('(') + 1, nameEnd),
      bytes: Number(fields[21]) * PAGE_BYTES,
      cpu: (100 * cpuTime) / Math.max(Date.now() - startedAt, 1000),
      terminal: fields[4] !== '0',
      command: once(() => read(`${pid}/cmdline`).replaceAll('\0', ' ').trim()),
      environment: once(() => read(`${pid}/environ`).split('\0')),
      mark: once(() => Number(/^Max file locks +(\d+)/m.exec(read(`${pid}/limits`))?.[1]) || undefined),
    },
  ];
}

const space = once(
  (): PidSpace => ({
    machine: read('sys/kernel/hostname').trim(),
    boot: read('sys/kernel/random/boot_id').trim(),
    namespace: link('self/ns/pid'),
  }),
);

const childrenOf = (pid: number): number[] =>
  names(`${pid}/task`)
    .flatMap((task) => read(`${pid}/task/${task}/children`).split(' '))
    .map(Number)
    .filter(Boolean);

const withDescendants = (pid: number): number[] => [pid, ...childrenOf(pid).flatMap(withDescendants)];

function isOpenForWriting(pid: number, fd: string): boolean {
  const flags = Number.parseInt(/^flags:\s+(\d+)/m.exec(read(`${pid}/fdinfo/${fd}`))?.[1] ?? '0', 8);
  return (flags & (constants.O_WRONLY | constants.O_RDWR)) !== 0;
}

const directoryOf = (pid: number): [number, string] => [pid, link(`${pid}/cwd`)];

const openPathsOf = (pid: number): [number, string][] =>
  [link(`${pid}/exe`), ...descriptors(pid).values()].map((path) => [pid, path]);

export const linux: Platform = {
  space,
  isContained: (from = space()) => from.namespace !== INITIAL_PID_NAMESPACE,
  startSlack: 0,
  list: async (pids = allPids()) => pids.flatMap(describe),
  birthNumber,
  pidsSince,
  commandLines: async () => (await import('ps-list')).default(),
  pipedChildren: (pid) =>
    childrenOf(pid)
      .filter((child) => /^(pipe|socket):/.test(link(`${child}/fd/0`)))
      .flatMap(withDescendants),
  // The mark is the soft limit on file locks. The kernel does not enforce it, and no program has a reason to reset it.
  setMark: (pid, mark) =>
    exec('prlimit', ['--pid', String(pid), `--locks=${mark}:`], { blocking: true }).then(
      ({ code }) => code === 0,
      () => false,
    ),
  lostTerminal: async (pid) => /^\/dev\/pts\/\d+ \(deleted\)$/.test(link(`${pid}/fd/0`)),
  isGraphical: ({ pid }) => WINDOW_TOOLKIT.test(read(`${pid}/maps`)),
  directories: async (pids) => new Map(pids.map(directoryOf)),
  openPaths: async (pids = allPids()) => pids.flatMap(openPathsOf),
  places: async (pids) => pids.flatMap((pid) => [directoryOf(pid), ...openPathsOf(pid)]),
  writtenPaths: async (pids) =>
    pids.flatMap((pid) =>
      [...descriptors(pid)]
        .filter(([, path]) => /^\/(?!dev\/(?!shm\/)|proc\/|sys\/)/.test(path) && !path.endsWith(' (deleted)'))
        .filter(([fd]) => isOpenForWriting(pid, fd))
        .map(([, path]): [number, string] => [pid, path]),
    ),
  mountPoints: () =>
    read('self/mountinfo')
      .split('\n')
      .flatMap((line) => line.split(' ')[4] ?? [])
      .map((path) => path.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)))),
  ports,
  service,
};
