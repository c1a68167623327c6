import { once } from './async.ts';
import { darwin } from './darwin.ts';
import { linux } from './linux.ts';
import type { Platform, Proc } from './platform.ts';

export const platform: Platform = process.platform === 'darwin' ? darwin : linux;

export async function findProcess(pid: number): Promise<Proc | undefined> {
  return (await platform.list([pid]))[0];
}

/** Names one process for good, since a later one with its pid has another start time. */
export const keyOf = ({ pid, start }: Pick<Proc, 'pid' | 'start'>): string => `${pid} ${start}`;

/** Whether `a` began after `b`. Start times are coarse, and pids are given out in order. */
export const isYounger = (a: Pick<Proc, 'pid' | 'start'>, b: typeof a): boolean =>
  a.start === b.start ? a.pid > b.pid : a.start > b.start;

/** Those whose pid is still their own. */
export async function stillRunning(procs: Proc[]): Promise<Proc[]> {
  const running = new Set((await platform.list(procs.map(({ pid }) => pid))).map(keyOf));
  return procs.filter((proc) => running.has(keyOf(proc)));
}

export type ProcessTable = Map<number, Proc>;

export const tableOf = (procs: Proc[]): ProcessTable => new Map(procs.map((proc) => [proc.pid, proc]));

/** The process and those of its ancestors that the table has, nearest first. */
export function lineage(proc: Proc, table: ProcessTable): Proc[] {
  const chain = [proc];
  // A pid reused while the table was read could close a loop.
  for (let next = table.get(proc.ppid); next && !chain.includes(next); next = table.get(next.ppid)) chain.push(next);
  return chain;
}

/** This process's ancestors, nearest first. Inside a macOS sandbox, only its parent's pid is known. */
export const ancestors = once(async (): Promise<Proc[]> => {
  const chain: Proc[] = [];
  for (let next = await findProcess(process.ppid); next; next = next.ppid ? await findProcess(next.ppid) : undefined) {
    chain.push(next);
  }
  return chain;
});

/** The gate and whatever started it, which no check counts and nothing signals. */
export async function ownLineage(): Promise<Set<number>> {
  return new Set([process.pid, ...(await ancestors()).map(({ pid }) => pid)]);
}

/** Whether an agent's sandbox says that it encloses this process. */
export async function inSandbox(): Promise<boolean> {
  const { CODEX_SANDBOX, CODEX_SANDBOX_NETWORK_DISABLED, SANDBOX_RUNTIME, SANDBOX } = process.env;
  if (CODEX_SANDBOX || CODEX_SANDBOX_NETWORK_DISABLED || SANDBOX_RUNTIME || SANDBOX === 'sandbox-exec') return true;
  return platform.isContained() && /^codex-linux-sandbox/.test((await findProcess(1))?.command() ?? '');
}
