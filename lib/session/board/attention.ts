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
  if (!hasWork || session.proposal === 'close') return true;
  // Work awaits its review on its branch, whatever the worktree has gone on to.
  const isSameWork = session.branch === undefined ? later.head === session.head : later.branch === session.branch;
  return isSameWork && (!session.ready || later.proposal !== null);
}

/** Enough to find a successor, and a bound on the work for a worktree with thousands of sessions. */
const SUCCESSORS = 50;

/** Settles the sessions that are over and that a later one in their worktree has taken over from. */
export function settleSuperseded(sessions: BoardSession[], hasWorkToReview: (session: BoardSession) => boolean): void {
  const byWorktree = new Map<string, BoardSession[]>();
  for (const session of sessions) {
    const key = `${session.clone}/${session.worktree}`;
    byWorktree.get(key)?.push(session) ?? byWorktree.set(key, [session]);
  }
  for (const group of byWorktree.values()) {
    group.sort((a, b) => a.started - b.started);
    for (const [index, session] of group.entries()) {
      if (isOpen(session) || session.settled) continue;
      const hasWork = hasWorkToReview(session);
      const successors = group.slice(index + 1, index + 1 + SUCCESSORS);
      if (successors.some((later) => supersedes(later, session, hasWork))) session.settled = 'superseded';
    }
  }
}

/** Sets `needsHuman`, and puts those first: this clone's, then by urgency, then the latest. */
export function inOrder(sessions: BoardSession[]): BoardSession[] {
  for (const session of sessions) session.needsHuman = wantsHuman(session);
  const byUrgency = (a: BoardSession, b: BoardSession): number =>
    Number(b.own) - Number(a.own) || LABELS.indexOf(labelOf(a)) - LABELS.indexOf(labelOf(b)) || b.at - a.at;
  const rest = sessions.filter(({ needsHuman }) => !needsHuman);
  return [
    ...sessions.filter(({ needsHuman }) => needsHuman).sort(byUrgency),
    ...rest.filter(isOpen).sort(byUrgency),
    ...rest.filter((session) => !isOpen(session)).sort((a, b) => b.at - a.at),
  ];
}
