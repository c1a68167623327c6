import { groupBy } from '../host/groups.ts';
import { isLocal, sameProcess } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { findProcess, isYounger, lineage, type ProcessTable, platform, tableOf } from '../host/processes.ts';
import { isOpen, type Session } from '../store/schemas.ts';
import { isGate } from './gate-processes.ts';
import type { Presence } from './presence.ts';

// macOS has no mark, and hides the environment of Apple's own programs, such as `sh` and `sleep`, and of a program that
// has changed its title, such as npm. A process group, which a child inherits, can still prove whose they are.

type OwnerOf = (proc: Proc) => Presence | undefined;

/**
 * The leader of the agent's process group, if nothing but the agent has put a process in that group. That is so for a
 * command typed at a shell. In a script or a pipeline the group is shared.
 */
export async function leaderOfOwnGroup(agent: Proc): Promise<Proc | undefined> {
  const leader = agent.group === agent.ppid ? await findProcess(agent.ppid) : agent;
  // `git gate run` is a child of git.
  if (!leader || leader.pid !== agent.group || (leader !== agent && !isGate(leader))) return undefined;
  const members = (await platform.groupOf?.(leader.pid)) ?? [];
  const table = tableOf(members);
  return members.every((member) => lineage(member, table).at(-1)?.pid === leader.pid) ? leader : undefined;
}

/** The last time at which the session's agent is known to have been running. */
function aliveUntil({ phase, activity }: Session): number {
  return 'how' in phase && phase.how !== 'ended' ? phase.at : (activity.marks.at(-1)?.at ?? 0);
}

/** A group's number is given out again once the group is empty. A member from the session's time shows that it never was. */
function ownersOfGroups(table: ProcessTable, presences: Presence[]): Map<number, Presence> {
  const groups = groupBy([...table.values()], ({ group }) => String(group));
  const owners = new Map<number, Presence>();
  // Where sessions share an agent, one that is still going comes last here, and so has its group.
  for (const presence of presences.toSorted((a, b) => Number(b.finished) - Number(a.finished))) {
    const { session, finished } = presence;
    for (const leader of session.spawned.filter(isLocal)) {
      if (session.id !== session.run && !sameProcess(leader, session.process)) continue;
      if ((table.get(leader.pid)?.start ?? leader.start) !== leader.start) continue;
      const until = finished ? aliveUntil(session) : Infinity;
      if (groups.get(String(leader.pid))?.some(({ start }) => start >= leader.start && start <= until))
        owners.set(leader.pid, presence);
    }
  }
  return owners;
}

/** Whether it began under the session's agent, and so is neither that agent nor one that resumes the session. */
function beganInside(session: Session, proc: Proc): boolean {
  const { floor, process, activity } = session;
  if (!floor || !isYounger(proc, floor) || proc.pid === process?.pid) return false;
  return isOpen(session) || proc.start <= (activity.marks.at(-1)?.at ?? 0);
}

/**
 * A child has its parent's environment, so a child's tag speaks for the parents in its group that show none. A process
 * manager, which starts children for others, gives each a group of its own.
 */
function ownersOfParents(table: ProcessTable, ownerOf: OwnerOf): Map<Proc, Presence> {
  const owners = new Map<Proc, Presence>();
  for (const child of table.values()) {
    const owner = !child.isOpaque && table.get(child.ppid)?.isOpaque && ownerOf(child);
    if (!owner) continue;
    for (const parent of lineage(child, table).slice(1)) {
      if (!parent.isOpaque || parent.group !== child.group || !beganInside(owner.session, parent)) break;
      if (owners.get(parent)?.finished !== false) owners.set(parent, owner);
    }
  }
  return owners;
}

/** Adds what process groups prove to what a process's own signs do. */
export function withGroups(ownerOf: OwnerOf, table: ProcessTable, presences: Presence[]): OwnerOf {
  if (!platform.groupOf) return ownerOf;
  const [parents, groups] = [ownersOfParents(table, ownerOf), ownersOfGroups(table, presences)];
  return (proc) => ownerOf(proc) ?? parents.get(proc) ?? groups.get(proc.group ?? 0);
}
