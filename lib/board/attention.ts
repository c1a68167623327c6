import { groupBy } from '../host/groups.ts';
import type { BoardSession } from './types.ts';

// Which sessions a person should look at, and in what order.

/** In order of urgency. */
const LABELS = [
  'asking',
  'died',
  'error',
  'lapsed',
  'ready',
  'done',
  'active',
  'parked',
  'idle',
  'landed',
  'closed',
] as const;

/** One word for a session's state, declaration and liveness together. */
export type Label = (typeof LABELS)[number];

/** The start that closes a killed session dates that close, and its suite may take this long. */
const CLOSING_TIME = 30_000;

export function isOpen({ ended, liveness }: BoardSession): boolean {
  return ended === undefined && liveness !== 'gone';
}

export function labelOf(session: BoardSession): Label {
  const { state, proposal, ready } = session;
  if (state === 'asking' || state === 'error') return state;
  if (state === 'awaiting') {
    if (proposal === 'close') return 'closed';
    if (session.settled === 'landed') return 'landed';
    if (proposal === 'merge') return ready ? 'ready' : 'lapsed';
    return 'done';
  }
  if (isOpen(session)) return state;
  if (state === 'parked') return 'asking';
  return state === 'active' && session.governed && session.ended === undefined ? 'died' : 'closed';
}

export function wantsHuman(session: BoardSession): boolean {
  return !session.settled && LABELS.indexOf(labelOf(session)) <= LABELS.indexOf('done');
}

function supersedes(later: BoardSession, session: BoardSession, hasWork: boolean): boolean {
  const { ended = session.at, declaredAt } = session;
  // One that merely ran beside it has not seen what it left.
  const cameAfter = later.started >= (declaredAt ?? ended - CLOSING_TIME);
  if (!cameAfter || later.started <= session.started) return false;
  if (!hasWork) return true;
  // Work awaits its review on its branch, whatever the worktree has gone on to.
  const isSameWork = session.branch === undefined ? later.head === session.head : later.branch === session.branch;
  return isSameWork && (!session.ready || later.proposal !== null);
}

/** Enough to find a successor, and a bound on the work for a worktree with thousands of sessions. */
const SUCCESSORS = 50;

/** Each worktree's sessions, in the order that they started. */
export function byWorktree<S extends Pick<BoardSession, 'clone' | 'worktree' | 'started'>>(
  sessions: S[],
): [S, ...S[]][] {
  const groups = groupBy(sessions, ({ clone, worktree }) => `${clone}/${worktree}`);
  return [...groups.values()].map((group) => group.sort((a, b) => a.started - b.started));
}

/** Of one worktree's sessions, in order, settles those that are over and that a later one has taken over from. */
export function settleSuperseded(group: BoardSession[], hasWorkToReview: (session: BoardSession) => boolean): void {
  group.forEach((session, index) => {
    if (isOpen(session) || !wantsHuman(session)) return;
    const hasWork = hasWorkToReview(session);
    const successors = group.slice(index + 1, index + 1 + SUCCESSORS);
    if (successors.some((later) => supersedes(later, session, hasWork))) session.settled = 'superseded';
  });
}

/** Sets `needsHuman`, and puts those first and open ones next: this clone's, then by urgency, then the latest. */
export function inOrder(sessions: BoardSession[]): BoardSession[] {
  const [waiting, open, past]: [BoardSession[], BoardSession[], BoardSession[]] = [[], [], []];
  for (const session of sessions) {
    session.needsHuman = wantsHuman(session);
    (session.needsHuman ? waiting : isOpen(session) ? open : past).push(session);
  }
  const byUrgency = (a: BoardSession, b: BoardSession): number =>
    Number(b.own) - Number(a.own) || LABELS.indexOf(labelOf(a)) - LABELS.indexOf(labelOf(b)) || b.at - a.at;
  return waiting.sort(byUrgency).concat(open.sort(byUrgency), past);
}
