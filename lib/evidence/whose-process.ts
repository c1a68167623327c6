import { CHILD_VARIABLE } from '../host/exec.ts';
import { isWithin } from '../host/files.ts';
import { isLocal, refersTo } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { ownLineage, platform } from '../host/processes.ts';
import { closedAt, type Session } from '../store/schemas.ts';
import { isShared } from './daemons.ts';
import type { Presence } from './presence.ts';

/** A process that a finished session left running. */
export interface Leftover {
  proc: Proc;
  session: Session;
  /**
   * - `proved`: by its environment tag, a recorded pid and start time, or descent from such a process.
   * - `likely`: by its directory and time alone, or its session is only presumed over. Reported, never signalled.
   * - `shared`: a daemon that others use, or something running in one. Not debt.
   * - `attached`: still a child of the agent, which is about to end it. Not debt yet.
   */
  tie: 'proved' | 'likely' | 'shared' | 'attached';
}

export function isDebt({ tie }: Leftover): boolean {
  return tie === 'proved' || tie === 'likely';
}

/** The process and its ancestors, nearest first. */
function lineage(proc: Proc, table: Map<number, Proc>): Proc[] {
  const chain = [proc];
  // A pid reused while the table was read could close a loop.
  for (let next = table.get(proc.ppid); next && !chain.includes(next); next = table.get(next.ppid)) chain.push(next);
  return chain;
}

/** Tells whose a process is by its own marks. One agent started from another carries both tags: the later one wins. */
function ownerFinder(presences: Presence[]): (proc: Proc) => Presence | undefined {
  const oldestFirst = presences.toSorted((a, b) => a.session.started - b.session.started);
  const byTag = new Map(
    oldestFirst.flatMap((presence) => presence.session.tags.map((tag) => [tag, presence] as const)),
  );
  const owners = new Map<Proc, Presence | undefined>();
  return (proc) => {
    if (!owners.has(proc)) {
      const tagged = proc.environment().map((entry) => byTag.get(entry) ?? byTag.get(entry.slice(entry.indexOf('='))));
      const marks = (presence: Presence): boolean =>
        tagged.includes(presence) || presence.session.spawned.some((ref) => refersTo(ref, proc));
      owners.set(proc, oldestFirst.findLast(marks));
    }
    return owners.get(proc);
  };
}

/** For agents that put no session id in their shell: same agent, same worktree, started while only that session ran. */
async function guessOwners(procs: Proc[], presences: Presence[]): Promise<Leftover[]> {
  const suspects = (proc: Proc): Presence[] =>
    presences.filter(
      ({ session: { hint, started } }) => hint && proc.startedAt > started - 1000 && proc.environment().includes(hint),
    );
  const hinted = procs.filter((proc) => suspects(proc).length > 0);
  const directories = await platform.directories(hinted.map(({ pid }) => pid));
  return hinted.flatMap((proc): Leftover[] => {
    const local = suspects(proc).filter(({ session }) =>
      isWithin(directories.get(proc.pid) ?? '', session.worktree.root),
    );
    const session = local.at(-1)?.session;
    return session && local.every(({ finished }) => finished) ? [{ proc, session, tie: 'likely' }] : [];
  });
}

/** A parent pid of 1 proves nothing either way, so it plays no part here. */
export async function findLeftovers(presences: Presence[]): Promise<Leftover[]> {
  const finished = presences
    .filter(
      ({ finished, session }) => finished && (session.tags.length > 0 || session.spawned.length > 0 || session.hint),
    )
    .map(({ session }) => session);
  if (finished.length === 0) return [];
  const [procs, untouchable] = await Promise.all([platform.list(), ownLineage()]);
  const table = new Map(procs.map((proc) => [proc.pid, proc]));
  const floor = Math.min(...finished.map(({ floor }) => (floor && isLocal(floor) ? floor.start : 0)));

  const agentOf = new Map<Proc, Presence>();
  // A process that serves a live session and a finished one counts as the live one's.
  for (const presence of presences.toSorted((a, b) => Number(b.finished) - Number(a.finished))) {
    const agent = table.get(presence.session.process?.pid ?? 0);
    if (!agent || !refersTo(presence.session.process, agent)) continue;
    agentOf.set(agent, presence);
    for (const { pid } of lineage(agent, table)) untouchable.add(pid);
  }

  const ownerOf = ownerFinder(presences);
  const leftovers: Leftover[] = [];
  const unclaimed: Proc[] = [];
  for (const proc of procs) {
    if (proc.start < floor || untouchable.has(proc.pid)) continue;
    const chain = lineage(proc, table);
    const agent = chain.map((link) => agentOf.get(link)).find(Boolean);
    if ((agent && !agent.finished) || proc.environment().includes(`${CHILD_VARIABLE}=1`)) continue;
    const family = chain.filter(({ pid, start }) => start >= floor && !untouchable.has(pid));
    const owner = family.map(ownerOf).find(Boolean);
    if (!owner && !agent) unclaimed.push(proc);
    if (!owner?.finished) continue;

    const { session, liveness } = owner;
    const isServer = family.some((link) => session.spawned.some((ref) => refersTo(ref, link)));
    let tie: Leftover['tie'] = liveness === 'gone' ? 'proved' : 'likely';
    if (agent && (closedAt(agent.session) === undefined || isServer)) tie = 'attached';
    if (family.some((link) => ownerOf(link) && isShared(link))) tie = 'shared';
    leftovers.push({ proc, session, tie });
  }
  const guessed = await guessOwners(unclaimed, presences);
  return [
    ...leftovers,
    ...guessed.filter(({ proc }) => !lineage(proc, table).some((link) => link.start >= floor && isShared(link))),
  ];
}
