import { groupBy } from '../host/groups.ts';
import type { Connection, Proc } from '../host/platform.ts';
import { lineage, type ProcessTable, platform, tableOf } from '../host/processes.ts';
import { quoted } from '../host/text.ts';
import { closedAt } from '../store/schemas.ts';
import { type AckSource, ackedProcesses } from './acked-processes.ts';
import { workedDuring } from './activity.ts';
import { isApplication } from './daemons.ts';
import { hasEnvironmentOf } from './process-marks.ts';
import type { Leftover } from './whose-process.ts';

// Which leftovers may be ended. A process is judged with its whole tree, since a server needs its wrapper and workers.

export interface Spared {
  reason: 'acked' | 'connected' | 'manager' | 'application' | 'likely' | 'shared';
  /** The reason as a person reads it. */
  why: string;
}

export interface Verdict extends Leftover {
  /** Why `clean` leaves it alone, even when it is named. */
  spared?: Spared;
  /** Whether it can go without anyone being asked: proved, not spared, and no part of a server on a port. */
  safe: boolean;
  /** The TCP ports that it listens on. */
  ports: number[];
}

const BY_TIE: Partial<Record<Leftover['tie'], Spared>> = {
  likely: { reason: 'likely', why: 'nothing proves that a finished session started it' },
  shared: { reason: 'shared', why: 'it is a daemon that others may use, or runs in one' },
};
const APPLICATION: Spared = { reason: 'application', why: 'it is a desktop application or a virtual machine' };

/** Variables that a shell sets by itself. */
const SHELL_VARIABLE = /^(_|PWD|OLDPWD|SHLVL)=/;

const named = ({ name, pid }: Proc): string => `${quoted(name, 40)} (pid ${pid})`;

/**
 * Whether a leftover started this child for someone else, as a process manager does. The child began while the
 * session was not at work, with a whole environment that is not the session's: the parent takes orders on a socket,
 * or has not got some of those variables itself. A loop's children have the loop's environment, or less of it.
 */
function isGuest({ proc, session }: Leftover, parent: Proc | undefined, listeners: Set<number>): boolean {
  if (!parent) return false;
  const [from, to] = [proc.startedAt, proc.startedAt + platform.startSlack];
  const isLater = to > (closedAt(session) ?? session.openedAt);
  // Where the child's environment is hidden, a parent that takes orders gets the benefit of the doubt.
  if (proc.isOpaque) return isLater && listeners.has(parent.pid);
  if (!isLater && workedDuring({ marks: session.activity.marks }, from, to)) return false;
  if (!hasEnvironmentOf(session, parent) || hasEnvironmentOf(session, proc)) return false;
  const environment = proc.environment();
  const isNew = (entry: string): boolean => !SHELL_VARIABLE.test(entry) && !parent.environment().includes(entry);
  return (
    environment.some((entry) => entry.startsWith('HOME=')) && (listeners.has(parent.pid) || environment.some(isNew))
  );
}

/** A connection between leftovers, or from `outsider`, which describes a client that is none. */
type Use = { server: number; client: Proc } | { server: number; outsider: string };

async function usesOf(connections: Connection[], leftovers: ProcessTable): Promise<Use[]> {
  const hasStrangers = connections.some(({ client }) => client && !leftovers.has(client));
  const table = hasStrangers ? tableOf(await platform.list()) : leftovers;
  return connections.map(({ server, client: pid = 0 }) => {
    const proc = table.get(pid);
    // A leftover may have started the client after the leftovers were listed.
    const client = proc && lineage(proc, table).flatMap((link) => leftovers.get(link.pid) ?? [])[0];
    return client ? { server, client } : { server, outsider: proc ? named(proc) : 'a client' };
  });
}

/** Judges leftovers that are not `attached`. What a manager started for someone else is no leftover, and is left out. */
export async function judgeLeftovers(source: AckSource, all: Leftover[]): Promise<Verdict[]> {
  const leftovers = all.filter(({ tie }) => tie !== 'attached');
  if (leftovers.length === 0) return [];
  const table = tableOf(leftovers.map(({ proc }) => proc));
  const endable = leftovers.filter(({ tie }) => !BY_TIE[tie]);
  const endableTable = tableOf(endable.map(({ proc }) => proc));
  const [acked, ports, { listeners, connections }] = await Promise.all([
    ackedProcesses(source, endable),
    platform.ports([...table.keys()]),
    platform.service([...endableTable.keys()]),
  ]);
  const uses = await usesOf(connections, table);

  const roots = new Map(endable.map(({ proc }) => [proc.pid, lineage(proc, endableTable).at(-1)?.pid]));
  const rootOf = (pid: number): number => roots.get(pid) ?? pid;
  const spared = new Map<number, Spared>();
  const spare = (pid: number, cause: Spared | undefined): void => {
    if (cause && !spared.has(rootOf(pid))) spared.set(rootOf(pid), cause);
  };
  const guests = endable
    .filter((left) => isGuest(left, endableTable.get(left.proc.ppid), listeners))
    .map(({ proc }) => proc);
  const connected = (client: string): Spared => ({ reason: 'connected', why: `${client} is connected to it` });

  for (const { proc, tie } of leftovers) spare(proc.pid, BY_TIE[tie]);
  for (const [{ pid }, reason] of acked) spare(pid, { reason: 'acked', why: `it was acked: ${quoted(reason, 80)}` });
  for (const use of uses) if ('outsider' in use) spare(use.server, connected(use.outsider));
  for (const guest of [...guests, ...endable.flatMap(({ guest }) => guest ?? [])])
    spare(guest.ppid, { reason: 'manager', why: `it has started ${named(guest)} for someone else` });
  for (const tree of groupBy([...endableTable.values()], ({ pid }) => String(rootOf(pid))).values())
    if (isApplication(tree)) spare(tree[0].pid, APPLICATION);

  // What a process that stays is connected to must stay as well.
  const inner = uses.filter((use) => 'client' in use);
  const needed = (stays: { has(root: number): boolean }): (typeof inner)[number] | undefined =>
    inner.find(({ server, client }) => stays.has(rootOf(client.pid)) && !stays.has(rootOf(server)));
  for (let use = needed(spared); use; use = needed(spared)) spare(use.server, connected(named(use.client)));
  const isAskedAbout = ({ proc, tie }: Leftover): boolean => tie === 'agent' || ports.has(proc.pid);
  const unsafe = new Set([...spared.keys(), ...leftovers.filter(isAskedAbout).map(({ proc }) => rootOf(proc.pid))]);
  for (let use = needed(unsafe); use; use = needed(unsafe)) unsafe.add(rootOf(use.server));

  return leftovers
    .filter(({ proc }) => !lineage(proc, table).some((link) => guests.includes(link)))
    .map((leftover) => {
      const { pid } = leftover.proc;
      return {
        ...leftover,
        spared: spared.get(rootOf(pid)),
        safe: !unsafe.has(rootOf(pid)),
        ports: ports.get(pid) ?? [],
      };
    });
}
