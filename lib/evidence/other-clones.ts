import { findRepo } from '../git/repo.ts';
import { livenessOf, type ProcessRef } from '../host/liveness.ts';
import { memo } from '../host/memo.ts';
import type { Proc } from '../host/platform.ts';
import { isYounger, platform } from '../host/processes.ts';
import { openStore } from '../store/open-store.ts';
import { currentSessions } from '../store/records.ts';
import { isOpen, type Session } from '../store/schemas.ts';

/** The agents that are running in open sessions of a clone. A clone that cannot be read has none. */
async function agentsAtWork(commonDir: string): Promise<ProcessRef[]> {
  const sessions = await openStore({ commonDir }, 'read').then(currentSessions, () => []);
  const agents = sessions.filter(isOpen).flatMap(({ process }) => process ?? []);
  const states = await Promise.all(agents.map(livenessOf));
  return agents.filter((_, index) => states[index] === 'live');
}

/**
 * An agent that a session started in another clone carries that session's tag, and may pass it on. Where no mark tells
 * its processes apart, they are those that work in that clone and are not older than it.
 */
export async function atWorkElsewhere(suspects: { proc: Proc; session: Session }[]): Promise<Set<Proc>> {
  const directories = await platform.directories(suspects.map(({ proc }) => proc.pid));
  const [clones, agents] = [memo<string | undefined>(), memo<Promise<ProcessRef[]>>()];
  const cloneAt = (path = ''): string | undefined => clones(path, () => (path ? findRepo(path)?.commonDir : undefined));
  const busy = new Set<Proc>();
  for (const { proc, session } of suspects) {
    const clone = cloneAt(directories.get(proc.pid));
    const { floor, worktree } = session;
    if (!floor || !clone || clone === (cloneAt(worktree.root) ?? clone)) continue;
    const inner = (await agents(clone, () => agentsAtWork(clone))).filter((agent) => isYounger(agent, floor));
    if (inner.some((agent) => !isYounger(agent, proc))) busy.add(proc);
  }
  return busy;
}
