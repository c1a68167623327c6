import { diedWithContainer, isLocal, type Liveness, livenessOf } from '../host/liveness.ts';
import { findProcess, inSandbox, platform } from '../host/processes.ts';
import { DAY, HOUR } from '../host/units.ts';
import { ID_PATTERN } from '../ledger/records.ts';
import { lastSeen } from '../store/deferred-events.ts';
import { currentSessions, readRecord, type Store } from '../store/records.ts';
import { closedAt, isOpen, type Session, wasGivenUp } from '../store/schemas.ts';
import { advance } from './activity.ts';
import { deferredSightings } from './sightings.ts';

export interface Presence {
  session: Session;
  liveness: Liveness;
  /** Over, by its end hook, on proof, after a long silence, or because its agent was abandoned. */
  finished: boolean;
  /** At work, as far as anyone can tell: it owns its worktree's paths. */
  present: boolean;
}

/** This clone's records, and which of its sessions are still there. */
export interface Attendance {
  store: Store;
  presences: Presence[];
}

export async function sessionLiveness(session: Session): Promise<Liveness> {
  if (!isOpen(session) && !wasGivenUp(session)) return 'gone';
  const liveness = await livenessOf(session.process);
  return liveness === 'live' && (session.daemon || wasGivenUp(session)) ? 'unknown' : liveness;
}

/** The other sessions that an agent's environment names, which are those that it was started from. */
function startersOf(store: Store, session: Session, environment: string[]): Session[] {
  return environment.flatMap((entry) => {
    const [, id = ''] = /^\w+_(?:ID|RUN)=(.*)$/.exec(entry) ?? [];
    return (id !== session.id && ID_PATTERN.test(id) && readRecord(store, 'session', id)) || [];
  });
}

/** Whether a running agent has lost its terminal, or has none and has lost the sessions that started it. */
async function isAbandoned(store: Store, session: Session): Promise<boolean> {
  // A run shows no sign of life but its process, so its silence means nothing.
  const agent = session.process && session.id !== session.run && (await findProcess(session.process.pid));
  if (!agent || agent.terminal) return false;
  if (await platform.lostTerminal(agent.pid)) return true;
  const starters = await Promise.all(startersOf(store, session, agent.environment()).map(sessionLiveness));
  return starters.length > 0 && starters.every((liveness) => liveness === 'gone');
}

/** These hosts have no end hook, and one process serves all of their sessions. */
const NEVER_ENDING = ['vscode'];

/**
 * Whether it is between two turns, under a host that may never say that the session is over: one that has no end hook,
 * or one that the gate does not know, and so has no process for. Each of its turns may have been the last.
 */
function mayBeOver(store: Store, session: Session): boolean {
  if (session.process && !NEVER_ENDING.includes(session.agent)) return false;
  const { marks } = deferredSightings(store, session).sightings.reduce(advance, session.activity);
  return marks.length > 1 && marks.at(-1)?.doing === 'idle';
}

async function presenceOf(store: Store, session: Session): Promise<Presence> {
  let liveness = await sessionLiveness(session);
  const seen = liveness === 'gone' ? Date.now() : lastSeen(store, session);
  if (liveness === 'unknown' && session.process && (await diedWithContainer(session.process, seen))) liveness = 'gone';
  const silence = Date.now() - seen;
  const isResting = liveness === 'unknown' && mayBeOver(store, session);
  const finished =
    closedAt(session) !== undefined ||
    liveness === 'gone' ||
    (liveness === 'live'
      ? silence > HOUR && (await isAbandoned(store, session).catch(() => false))
      : silence > (isResting ? HOUR : DAY) && !(await inSandbox()));
  return { session, liveness, finished, present: !finished && !isResting && (liveness === 'live' || silence < HOUR) };
}

export function currentPresences(store: Store): Promise<Presence[]> {
  return Promise.all(currentSessions(store).map((session) => presenceOf(store, session)));
}

/** Throws where processes that matter may be out of sight, so that a process check is unknown and never green. */
export async function requireFullView(presences: Presence[], hostMatters = false): Promise<void> {
  const outside = ({ session: { process }, finished }: Presence): boolean => {
    if (!process || process.boot !== platform.space().boot || isLocal(process)) return false;
    // What a finished session left in an earlier container went with that container. On the host it runs on.
    return !finished || !platform.isContained(process);
  };
  if ((await inSandbox()) || (platform.isContained() && (hostMatters || presences.some(outside)))) {
    throw new Error("the host's processes cannot be seen from inside a sandbox or container");
  }
}

/** The same for leftovers alone. A session that is at work in another container has left none. */
export function requireViewOfLeftovers(presences: Presence[]): Promise<void> {
  return requireFullView(presences.map((presence) => ({ ...presence, finished: true })));
}
