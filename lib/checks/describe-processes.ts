import { groupBy } from '../host/groups.ts';
import type { Proc } from '../host/platform.ts';
import { platform } from '../host/processes.ts';
import { plain } from '../host/text.ts';
import { formatDuration, formatSize } from '../host/units.ts';

const PIDS_PER_GROUP = 8;

/** One line for each program, servers first and then the largest group, with pids, ports, memory, CPU and age. */
export async function describeProcesses(procs: Proc[], knownPorts?: Map<number, number[]>): Promise<string[]> {
  const ports =
    knownPorts ?? (await platform.ports(procs.map(({ pid }) => pid)).catch(() => new Map<number, number[]>()));
  const portCount = ({ pid }: Proc): number => ports.get(pid)?.length ?? 0;
  // Listeners lead, so that the pid which holds a port is among those shown.
  const listenersFirst = procs.toSorted((a, b) => portCount(b) - portCount(a));
  return [...groupBy(listenersFirst, ({ name }) => name)]
    .sort(([, a], [, b]) => Math.sign(portCount(b[0])) - Math.sign(portCount(a[0])) || b.length - a.length)
    .map(([name, group]) => {
      const pids = group
        .slice(0, PIDS_PER_GROUP)
        .map(({ pid }) => pid)
        .join(' ');
      const held = [...new Set(group.flatMap(({ pid }) => ports.get(pid) ?? []))];
      return [
        // The name and not the command line, which can hold secrets and goes to a model.
        `${plain(name, 40)}${group.length > 1 ? ` x${group.length}` : ''}: pid ${pids}${group.length > PIDS_PER_GROUP ? ' …' : ''}`,
        ...(held.length > 0 ? [`port ${held.slice(0, PIDS_PER_GROUP).join(' ')}`] : []),
        formatSize(group.reduce((total, { bytes }) => total + bytes, 0)),
        `${Math.round(group.reduce((total, { cpu }) => total + cpu, 0))}% CPU`,
        `up ${formatDuration(Date.now() - Math.min(...group.map(({ startedAt }) => startedAt)))}`,
      ].join(', ');
    });
}
