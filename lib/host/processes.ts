import { once } from './async.ts';
import { darwin } from './darwin.ts';
import { linux } from './linux.ts';
import type { Platform, Proc } from './platform.ts';

export const platform: Platform = process.platform === 'darwin' ? darwin : linux;

export async function findProcess(pid: number): Promise<Proc | undefined> {
  return (await platform.list([pid]))[0];
}

/** This process's ancestors, nearest first. */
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
  const { CODEX_SANDBOX, CODEX_SANDBOX_NETWORK_DISABLED, SANDBOX_RUNTIME } = process.env;
  if (CODEX_SANDBOX || CODEX_SANDBOX_NETWORK_DISABLED || SANDBOX_RUNTIME) return true;
  return platform.isContained() && /^codex-linux-sandbox/.test((await findProcess(1))?.command() ?? '');
}
