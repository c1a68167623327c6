import type { PidSpace, Proc } from './platform.ts';
import { findProcess, inSandbox, platform } from './processes.ts';
import { knock } from './signals.ts';

export type Liveness = 'live' | 'gone' | 'unknown';

/** Enough to tell one process from any later one that reuses its pid. */
export interface ProcessRef extends PidSpace {
  pid: number;
  start: number;
}

export function refOf({ pid, start }: Proc): ProcessRef {
  return { pid, start, ...platform.space() };
}

/** Whether the pid in `ref` can be looked up from here. */
export function isLocal(ref: PidSpace): boolean {
  const { boot, namespace } = platform.space();
  return ref.boot === boot && ref.namespace === namespace;
}

/** Whether it was seen from a sandbox that hides start times. */
const isUndated = ({ start }: { start: number }): boolean => start < 0;

export function refersTo(ref: ProcessRef | undefined, proc: Proc): boolean {
  if (ref?.pid !== proc.pid || !isLocal(ref)) return false;
  // Another process with that pid would have begun after this one was seen.
  return isUndated(ref) ? proc.start <= -ref.start : ref.start === proc.start;
}

export function sameProcess(a: ProcessRef | undefined, b: ProcessRef | undefined): boolean {
  return a !== undefined && a.pid === b?.pid && a.start === b.start && a.boot === b.boot && a.namespace === b.namespace;
}

/** These start a program in a pid namespace of its own and keep the host's name, so several may run side by side. */
const JAILS = /^(bwrap|firejail|nsjail)$/;

/**
 * Whether a process that was recorded in a container of this boot went with that container. The host can tell, since
 * it sees every container's processes, under other pids and with the same start times. So can the same container
 * after a restart: it has the same host name, and its first process is younger than the last sign of the old one.
 */
export async function diedWithContainer(ref: ProcessRef, lastSeen: number): Promise<boolean> {
  const { machine, boot } = platform.space();
  if (ref.boot !== boot || isLocal(ref) || !platform.isContained(ref) || (await inSandbox())) return false;
  // With `hidepid` the first process is missing, and so may the container's be.
  const first = await findProcess(1);
  if (!first) return false;
  if (!platform.isContained()) return !(await platform.list()).some(({ start }) => start === ref.start);
  return ref.machine === machine && first.startedAt > lastSeen && !JAILS.test(first.name);
}

async function localLiveness(ref: ProcessRef): Promise<Liveness> {
  if (await platform.isNewcomer?.(ref.pid, Math.abs(ref.start))) return 'live';
  const proc = await findProcess(ref.pid);
  // With `hidepid`, another user's process is missing from the table, yet refuses a null signal.
  if (!proc) return knock(ref.pid) === 'refuses' ? 'unknown' : 'gone';
  if (refersTo(ref, proc)) return 'live';
  return isUndated(proc) ? 'unknown' : 'gone';
}

export async function livenessOf(ref: ProcessRef | undefined): Promise<Liveness> {
  if (!ref) return 'unknown';
  try {
    const { machine, boot } = platform.space();
    const rebooted = ref.machine === machine && ref.boot !== boot;
    const liveness = isLocal(ref) ? await localLiveness(ref) : rebooted ? 'gone' : 'unknown';
    return liveness === 'gone' && !platform.hasOnePidSpace && (await inSandbox()) ? 'unknown' : liveness;
  } catch {
    return 'unknown';
  }
}
