import { isLocal, refersTo } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { lineage, ownLineage, type ProcessTable, platform, stillRunning, tableOf } from '../host/processes.ts';
import { tmuxServerOf } from '../host/tmux.ts';
import { MINUTE } from '../host/units.ts';
import { closedAt, isOpen, type Session } from '../store/schemas.ts';
import { isShared } from './daemons.ts';
import { belongsToGate, wasPassing } from './gate-processes.ts';
import { guessByPlace, guessInTmux } from './guess-owners.ts';
import { atWorkElsewhere } from './other-clones.ts';
import type { Presence } from './presence.ts';
import { withGroups } from './process-groups.ts';
import { hasEnvironmentOf, markerOf, ownerFinder } from './process-marks.ts';
import { relevantProcesses } from './process-table.ts';

/** A process that a finished session left running. */
export interface Leftover {
  proc: Proc;
  session: Session;
  /**
   * - `proved`: by its mark, its environment tag, a recorded pid and start time, its process group, or descent.
   * - `likely`: by its directory and time alone, or its session is only presumed over. Reported, never signalled.
   * - `agent`: the agent itself, long after its session, or a child of it. Ended only when it is named.
   * - `shared`: a daemon that others use, or something running in one. Not debt.
   * - `attached`: the agent, which is about to exit, or a child that it is about to end. Not debt yet.
   */
  tie: 'proved' | 'likely' | 'agent' | 'shared' | 'attached';
  /** A child that it started for a session that is still going. */
  guest?: Proc;
}

/** How long an agent may take to exit after its end hook. */
const EXIT_PATIENCE = 10 * MINUTE;

export function isDebt({ tie }: Leftover): boolean {
  return tie === 'proved' || tie === 'likely' || tie === 'agent';
}

/** When it began. macOS rounds that down to the second, which may lie before the session that started it. */
export function beganAt({ proc: { startedAt }, session }: Leftover): number {
  return session.started - startedAt < platform.startSlack ? Math.max(startedAt, session.started) : startedAt;
}

/** The agents that are still running. One that serves a live session and a finished one counts as the live one's. */
function runningAgents(presences: Presence[], table: ProcessTable): Map<Proc, Presence> {
  const ordered = presences.toSorted(
    (a, b) => Number(b.finished) - Number(a.finished) || a.session.openedAt - b.session.openedAt,
  );
  return new Map(
    ordered.flatMap((presence) => {
      const agent = table.get(presence.session.process?.pid ?? 0);
      return agent && refersTo(presence.session.process, agent) ? [[agent, presence] as const] : [];
    }),
  );
}

/** For a finished session whose agent still runs. One that is still open has finished by being abandoned. */
function agentTie(session: Session): Leftover['tie'] {
  return isOpen(session) || Date.now() - (closedAt(session) ?? Date.now()) > EXIT_PATIENCE ? 'agent' : 'attached';
}

/** How firmly a process is tied to the finished session that owns it. `host` is the finished agent that it runs under. */
function tieOf(proc: Proc, { liveness }: Presence, host: Session | undefined): Leftover['tie'] {
  if (host && !host.daemon) return agentTie(host);
  // A daemon ends a session's servers in its own time.
  if (host && (closedAt(host) === undefined || host.spawned.some((ref) => refersTo(ref, proc)))) return 'attached';
  return liveness === 'gone' ? 'proved' : 'likely';
}

/** The process table, with what is known of it before any process is judged. */
interface View {
  table: ProcessTable;
  agents: Map<Proc, Presence>;
  /** The process and those of its ancestors that could be a finished session's. */
  familyOf(proc: Proc): Proc[];
  ownerOf(proc: Proc): Presence | undefined;
}

/** Whether it bears the mark of a running agent that began inside the session and works in another clone. */
function isForeign({ table, agents }: View, proc: Proc, { process, spawned, started }: Session): boolean {
  const agent = markerOf(proc, table);
  if (!agent || agents.has(agent) || spawned.some((ref) => refersTo(ref, agent))) return false;
  return process ? agent.start >= process.start : agent.startedAt >= started;
}

/** Whether it is a shared daemon that a session started, or came out of one. */
function isInDaemon({ table, familyOf, ownerOf }: View, proc: Proc): boolean {
  return familyOf(proc)
    .flatMap((link) => [link, table.get(tmuxServerOf(link)?.pid ?? 0)])
    .some((link) => link && ownerOf(link) && isShared(link));
}

/** Whether it began after the session, in a tmux server that has since exited. Its mark then proves only who started that. */
function isFromLateTmux({ table }: View, top: Proc | undefined, session: Session): boolean {
  const server = top && tmuxServerOf(top);
  return Boolean(server && !table.has(server.pid) && top.startedAt > (closedAt(session) ?? Infinity));
}

/** An agent that runs on after its session may have moved to other work, and its mark is on that work too. */
function laterHost({ table, agents }: View, proc: Proc, session: Session): Presence | undefined {
  const agent = markerOf(proc, table);
  const isLate = proc.startedAt > (closedAt(session) ?? Infinity) && !hasEnvironmentOf(session, proc);
  return agent && isLate ? agents.get(agent) : undefined;
}

/** What its own signs and its ancestors' say: a leftover, a live session's, nobody's, or none of the gate's business. */
function classify(view: View, proc: Proc): Leftover | 'live' | 'unclaimed' | undefined {
  const { table, agents, familyOf, ownerOf } = view;
  const family = familyOf(proc);
  if (family[0] !== proc || agents.has(proc)) return undefined;
  const host = lineage(proc, table)
    .map((link) => agents.get(link))
    .find(Boolean);
  if ((host && !host.finished) || belongsToGate(family)) return undefined;
  const owner = family.map(ownerOf).find(Boolean);
  if (!owner) return host ? undefined : 'unclaimed';
  const { session } = owner;
  if (!owner.finished || isForeign(view, proc, session)) return 'live';
  if (isFromLateTmux(view, family.at(-1), session)) return undefined;
  if (isInDaemon(view, proc)) return { proc, session, tie: 'shared' };
  return { proc, session, tie: tieOf(proc, owner, (host ?? laterHost(view, proc, session))?.session) };
}

/** A parent pid of 1 proves nothing either way: only a guess rests on it. */
export async function findLeftovers(presences: Presence[]): Promise<Leftover[]> {
  const finished = presences
    .filter(({ finished, session }) => finished && (session.process || session.tags.length > 0 || session.hint))
    .map(({ session }) => session);
  if (finished.length === 0) return [];
  const all = presences.map(({ session }) => session);
  const [procs, own] = await Promise.all([relevantProcesses(finished, all), ownLineage()]);
  const table = tableOf(procs);
  const floor = Math.min(...finished.map(({ floor }) => (floor && isLocal(floor) ? floor.start : 0)));
  const agents = runningAgents(presences, table);
  const aboveAgents = [...agents.keys()].flatMap((agent) => lineage(agent, table).slice(1));
  const untouchable = new Set([...own, ...aboveAgents.map(({ pid }) => pid)]);
  const familyOf = (proc: Proc): Proc[] =>
    lineage(proc, table).filter(({ pid, start }) => start >= floor && !untouchable.has(pid));
  const view: View = { table, agents, familyOf, ownerOf: withGroups(ownerFinder(presences), table, presences) };

  const leftovers = new Map<Proc, Leftover>();
  for (const [proc, { session, finished }] of agents)
    if (finished && !session.daemon)
      leftovers.set(proc, { proc, session, tie: untouchable.has(proc.pid) ? 'attached' : agentTie(session) });
  const guests = new Map<number, Proc>();
  const unclaimed: Proc[] = [];
  for (const proc of procs) {
    const kind = classify(view, proc);
    if (kind === 'live') guests.set(proc.ppid, proc);
    else if (kind === 'unclaimed') unclaimed.push(proc);
    else if (kind) leftovers.set(proc, kind);
  }

  if (!platform.setMark)
    for (const proc of await atWorkElsewhere([...leftovers.values()].filter(({ tie }) => tie === 'proved')))
      leftovers.delete(proc);

  const inDaemons = [...leftovers.values()].filter(({ tie }) => tie === 'shared').map(({ proc }) => proc);
  const guesses = await Promise.all([
    guessByPlace(
      unclaimed.filter((proc) => !familyOf(proc).some(isShared)),
      table,
      presences,
    ),
    guessInTmux([...unclaimed, ...inDaemons], table, presences),
  ]);
  for (const [proc, session] of guesses.flatMap((guessed) => [...guessed]))
    leftovers.set(proc, { proc, session, tie: 'likely' });

  const dropIfPassing = async ({ proc, tie }: Leftover): Promise<void> => {
    if ((tie === 'proved' || tie === 'likely') && (await wasPassing(proc))) leftovers.delete(proc);
  };
  await Promise.all([...leftovers.values()].map(dropIfPassing));
  const running = new Set(await stillRunning([...leftovers.keys()]));
  return [...leftovers.values()]
    .filter(({ proc }) => running.has(proc))
    .map((leftover) => ({ ...leftover, guest: guests.get(leftover.proc.pid) }));
}
