import { isLocal, type Liveness, livenessOf } from '../host/liveness.ts';
import { inSandbox, platform } from '../host/processes.ts';
import { DAY, HOUR } from '../host/units.ts';
import { lastSeen } from '../store/activity.ts';
import { currentSessions, type Store } from '../store/records.ts';
import { closedAt, isOpen, type Session, wasGivenUp } from '../store/schemas.ts';

export interface Presence {
  session: Session;
  liveness: Liveness;
  /** Over, by its end hook, on proof, or after a day with no sign of life. */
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
  if (!isOpen(session)) return wasGivenUp(session) ? 'unknown' : 'gone';
  const liveness = await livenessOf(session.process);
  return liveness === 'live' && session.daemon ? 'unknown' : liveness;
}

async function presenceOf(store: Store, session: Session): Promise<Presence> {
  const liveness = await sessionLiveness(session);
  const silence = liveness === 'unknown' ? Date.now() - lastSeen(store, session) : 0;
  const finished = closedAt(session) !== undefined || liveness === 'gone' || (silence > DAY && !(await inSandbox()));
  return { session, liveness, finished, present: !finished && silence < HOUR };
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
