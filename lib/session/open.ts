import type { Presence } from '../evidence/presence.ts';
import { randomId } from '../host/hash.ts';
import { type ProcessRef, refOf, sameProcess } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { fileClock } from '../store/layout.ts';
import { platform } from '../host/processes.ts';
import { processStart } from '../host/self.ts';
import { MINUTE, SECOND } from '../host/units.ts';
import type { OwnSession, Place } from '../store/schemas.ts';
import { currentSessions, getOwn, type Store } from '../store/records.ts';
import { type Transaction, transact } from '../store/transaction.ts';
import type { AgentProfile, Source } from './event.ts';
import { type Look, positionOf } from '../config/workspace.ts';
import { endQuiet } from '../debt/next-marker.ts';
import { saveSession } from './dispatch.ts';
import { isNested, RUN_VARIABLE } from './find-session.ts';

const SAME_START = 10 * SECOND;

export interface Opening {
  id: string;
  source: Source;
  profile: Pick<AgentProfile, 'name' | 'sessionVariable' | 'hint' | 'isDaemon' | 'cues'>;
  /** Every agent's, to tell one started inside another. */
  profiles: AgentProfile[];
  agent?: Proc;
  /** It has nothing to be told. */
  briefed?: boolean;
  /** Fields that the caller knows better, as a run does. */
  overrides?: Partial<OwnSession>;
}

export interface Opened {
  session: OwnSession;
  /** All of the clone's current sessions, this one included. */
  presences: Presence[];
  /** Where an earlier life of this session was left unsettled. */
  died?: Place;
}

/** The servers that an agent talks to over pipes. Some agents start them with an empty environment and no tag. */
export async function serversOf(agent: Pick<ProcessRef, 'pid'> | undefined): Promise<ProcessRef[]> {
  const pids = (agent && platform.pipedChildren?.(agent.pid)) ?? [];
  return (await platform.list(pids.filter((pid) => pid !== process.pid))).map(refOf);
}

/** The sessions that a `/clear`, a fork or a resume in the same process takes over from. */
function predecessors(store: Store, session: OwnSession, source: Source): OwnSession[] {
  const candidates = currentSessions(store)
    .filter((other) => other.id !== session.id && other.agent === session.agent && other.id !== other.run)
    // Some agents report a `/clear` as an end and a plain start.
    .filter(({ ended, ending }) => source !== 'startup' || ended !== undefined || ending);
  if (session.process && !session.daemon) {
    const sameAgent = candidates.filter((other) => sameProcess(other.process, session.process));
    if (sameAgent.length > 0) return sameAgent;
  }
  if (source === 'startup' || source === 'resume') return [];
  // A fork has a new process, and a daemon serves many: the session that was here just now is the one.
  return candidates
    .filter(
      ({ place, ended, closedAs }) =>
        place.id === session.place.id &&
        !closedAs &&
        (ended === undefined ? source === 'clear' : Date.now() - ended < MINUTE),
    )
    .sort((a, b) => a.openedAt - b.openedAt)
    .slice(-1);
}

/** Saves the session with what its predecessors had. They let go only then, so that a kill leaves nothing unowned. */
function saveAsHeir(transaction: Transaction, session: OwnSession, source: Source): OwnSession {
  const old = predecessors(transaction.store, session, source);
  const family = [session, ...old];
  const heir = {
    ...session,
    tags: family.flatMap(({ tags }) => tags),
    spawned: family.flatMap(({ spawned }) => spawned),
    floor: (old[0] ?? session).floor,
    worktreesSince: family.findLast(({ worktreesSince }) => worktreesSince)?.worktreesSince,
    former: family.flatMap(({ former = [] }) => former),
  };
  saveSession(transaction, heir);
  for (const predecessor of old) saveSession(transaction, { ...predecessor, tags: [], spawned: [], hint: undefined });
  return heir;
}

/** Whether another hook has just opened this session for the same start: a second hook file, or the first prompt. */
export function isSameStart(session: OwnSession, agent: ProcessRef | undefined): boolean {
  if (session.ended !== undefined || session.ending) return false;
  const sinceOpened = processStart() - session.openedAt;
  return Math.abs(sinceOpened) < SAME_START && (sinceOpened < 0 || sameProcess(session.process, agent));
}

/** Records the session as open, or reopens it. */
export async function openSession(look: Look, presences: Presence[], opening: Opening): Promise<Opened> {
  const { store, place, config, refs } = look;
  const { id, source, profile, agent } = opening;
  const daemon = agent !== undefined && (profile.isDaemon?.(agent) ?? false);
  const tags = profile.sessionVariable ? [`${profile.sessionVariable}=${id}`] : [];
  const servers = daemon ? [] : await serversOf(agent);
  const run = presences.find(({ session, finished }) => !finished && session.id === process.env[RUN_VARIABLE])?.session;
  const newcomer = { id, tags, agent, daemon, run, fresh: source === 'startup' || source === 'resume' };
  const governed =
    (run !== undefined || config.govern) &&
    !opening.overrides &&
    !(await isNested(newcomer, presences, opening.profiles));
  const ref = agent && refOf(agent);

  const session = await transact(store, (transaction) => {
    const earlier = getOwn(store, 'session', id);
    if (earlier && isSameStart(earlier, ref)) return earlier;
    // First, or a kill in between would leave an open session whose edits pass for a person's own.
    const marker = getOwn(store, 'marker', place.id);
    if (marker?.quietSince !== undefined) transaction.put(endQuiet(marker, fileClock(store.commonDir), refs.head));

    // What an earlier life of this session left running is its own again.
    const unsettled = earlier && (earlier.ended === undefined || earlier.lingering) ? earlier : undefined;
    const now = Date.now();
    const opened = saveAsHeir(
      transaction,
      {
        kind: 'session',
        id,
        agent: profile.name,
        by: config.user,
        place,
        ...positionOf(look),
        started: earlier?.started ?? now,
        // With no hooks to tell, any new worktree may be its doing.
        worktreesSince: opening.overrides ? fileClock(store.commonDir) : unsettled?.worktreesSince,
        former: unsettled?.former,
        startHead: earlier ? earlier.startHead : refs.head,
        openedAt: now,
        governed,
        state: earlier?.declaration ? earlier.state : 'active',
        declaration: earlier?.declaration,
        turn: {},
        process: ref,
        daemon,
        floor: unsettled ? unsettled.floor : ref,
        tags: [...new Set([...tags, ...(unsettled?.tags ?? [])])],
        hint: profile.hint,
        spawned: [...servers, ...(unsettled?.spawned ?? [])],
        run: run?.id,
        cues: profile.cues,
        briefed: opening.briefed,
        secret: earlier?.secret ?? randomId(),
        ...opening.overrides,
      },
      source,
    );
    const wrapper = run && governed && getOwn(store, 'session', run.id);
    if (wrapper && !wrapper.unlisted) saveSession(transaction, { ...wrapper, unlisted: true, governed: false });
    return opened;
  });
  // Adoption and the run's unlisting have changed some of them.
  const others = presences.flatMap((presence) => {
    const current = presence.session.id === id ? undefined : getOwn(store, 'session', presence.session.id);
    return current ? { ...presence, session: current } : [];
  });
  const died = presences.find((presence) => presence.session.id === id && presence.liveness !== 'live')?.session.place;
  return { session, died, presences: [...others, { session, liveness: 'live', finished: false, present: true }] };
}
