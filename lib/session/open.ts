import { positionOf, type Workspace } from '../config/workspace.ts';
import { endQuiet } from '../debt/next-marker.ts';
import type { Presence } from '../evidence/presence.ts';
import { watchAgent } from '../evidence/watch-agent.ts';
import { randomId } from '../host/hash.ts';
import { type ProcessRef, refOf, sameProcess } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { processStart } from '../host/self.ts';
import { MINUTE, SECOND } from '../host/units.ts';
import { fileClock } from '../store/layout.ts';
import { currentSessions, readRecord, type Store } from '../store/records.ts';
import type { Session, Worktree } from '../store/schemas.ts';
import { type Transaction, transact } from '../store/transaction.ts';
import { saveSession } from './dispatch.ts';
import type { AgentProfile, Source } from './event.ts';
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
  overrides?: Partial<Session>;
}

export interface Opened {
  session: Session;
  /** All of the clone's current sessions, this one included. */
  presences: Presence[];
  /** Where an earlier life of this session was left unsettled. */
  died?: Worktree;
}

/** The sessions that a `/clear`, a fork or a resume in the same process takes over from. */
function predecessors(store: Store, session: Session, source: Source): Session[] {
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
      ({ worktree, ended, closedAs }) =>
        worktree.id === session.worktree.id &&
        !closedAs &&
        (ended === undefined ? source === 'clear' : Date.now() - ended < MINUTE),
    )
    .sort((a, b) => a.openedAt - b.openedAt)
    .slice(-1);
}

/** Saves the session with what its predecessors had. They let go only then, so that a kill leaves nothing unowned. */
function saveAsHeir(transaction: Transaction, session: Session, source: Source): Session {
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
export function isSameStart(session: Session, agent: ProcessRef | undefined): boolean {
  if (session.ended !== undefined || session.ending) return false;
  const sinceOpened = processStart() - session.openedAt;
  return Math.abs(sinceOpened) < SAME_START && (sinceOpened < 0 || sameProcess(session.process, agent));
}

/** Records the session as open, or reopens it. */
export async function openSession(workspace: Workspace, presences: Presence[], opening: Opening): Promise<Opened> {
  const { store, worktree, config, refs } = workspace;
  const { id, source, profile, agent } = opening;
  const daemon = agent !== undefined && (profile.isDaemon?.(agent) ?? false);
  const tags = profile.sessionVariable ? [`${profile.sessionVariable}=${id}`] : [];
  const servers = await watchAgent(agent, daemon);
  const run = presences.find(({ session, finished }) => !finished && session.id === process.env[RUN_VARIABLE])?.session;
  const newcomer = { id, tags, agent, daemon, run, fresh: source === 'startup' || source === 'resume' };
  const governed =
    (run !== undefined || config.govern) &&
    !opening.overrides &&
    !(await isNested(newcomer, presences, opening.profiles));
  const ref = agent && refOf(agent);

  const session = await transact(store, (transaction) => {
    const earlier = readRecord(store, 'session', id);
    if (earlier && isSameStart(earlier, ref)) return earlier;
    // First, or a kill in between would leave an open session whose edits pass for a person's own.
    const marker = readRecord(store, 'marker', worktree.id);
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
        worktree,
        ...positionOf(workspace),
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
    const wrapper = run && governed && readRecord(store, 'session', run.id);
    if (wrapper && !wrapper.unlisted) saveSession(transaction, { ...wrapper, unlisted: true, governed: false });
    return opened;
  });
  // Adoption and the run's unlisting have changed some of them.
  const others = presences.flatMap((presence) => {
    const current = presence.session.id === id ? undefined : readRecord(store, 'session', presence.session.id);
    return current ? { ...presence, session: current } : [];
  });
  const died = presences.find((presence) => presence.session.id === id && presence.liveness !== 'live')?.session
    .worktree;
  return { session, died, presences: [...others, { session, liveness: 'live', finished: false, present: true }] };
}
