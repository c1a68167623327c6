import type { Proc } from '../host/platform.ts';
import { platform } from '../host/processes.ts';
import { plain } from '../host/text.ts';
import { formatDuration, formatSize } from '../host/units.ts';

const PIDS_PER_GROUP = 8;

/** One line for each program, largest group first, with pids, memory, ports and age. */
export async function describeProcesses(procs: Proc[]): Promise<string[]> {
  const ports = await platform.ports(procs.map(({ pid }) => pid)).catch(() => new Map<number, number[]>());
  const groups = new Map<string, Proc[]>();
  // Listeners lead, so that the pid which holds a port is among those shown.
  for (const proc of procs.toSorted((a, b) => (ports.get(b.pid)?.length ?? 0) - (ports.get(a.pid)?.length ?? 0))) {
    const group = groups.get(proc.name) ?? [];
    group.push(proc);
    groups.set(proc.name, group);
  }
  return [...groups]
    .sort(([, a], [, b]) => b.length - a.length)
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
        `up ${formatDuration(Date.now() - Math.min(...group.map(({ startedAt }) => startedAt)))}`,
      ].join(', ');
    });
}
