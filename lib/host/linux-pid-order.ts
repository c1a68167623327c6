import type { Proc } from './platform.ts';
import { allPids, read } from './proc-files.ts';
import { MINUTE } from './units.ts';

// Linux gives pids out in order, and starts again from the bottom when it reaches its limit. Until it has gone all the
// way round, a pid alone shows which of two processes is the younger. That spares reading a file for each older one.

const setting = (name: string): number => Number.parseInt(read(`sys/kernel/${name}`), 10);

/** How many processes and threads the machine has started since it booted. */
const births = (): number => Number(/^processes (\d+)/m.exec(read('stat'))?.[1]);

const stepsBetween = (from: number, to: number, limit: number): number => (to - from + limit) % limit;

/** About how many were started before this one. Nothing if it is so old that the pids may have gone round since. */
export function birthNumber({ pid, startedAt }: Proc): number | undefined {
  if (Date.now() - startedAt > MINUTE) return undefined;
  return births() - stepsBetween(pid, setting('ns_last_pid'), setting('pid_max')) || undefined;
}

/** The pid of that process and of all younger ones. Nothing if that cannot be told. */
export function pidsSince(first: number, number: number): number[] | undefined {
  const pids = allPids();
  const [last, limit] = [setting('ns_last_pid'), setting('pid_max')];
  // Pids that are in use are passed over, so a round takes fewer births than there are pids.
  if (!(births() - number < limit / 2)) return undefined;
  const younger = pids.filter((pid) => stepsBetween(first, pid, limit) <= stepsBetween(first, last, limit));
  return younger.includes(process.pid) ? younger : undefined;
}
