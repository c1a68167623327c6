import { groupBy } from '../host/groups.ts';
import { mayBeRunning, wantsHuman } from './attention.ts';
import type { BoardSession } from './types.ts';

// When a later session takes an earlier one's place on the board.

/** The start that closes a killed session dates that close, and its checks may take this long. */
const CLOSING_TIME = 30_000;

/** Enough to find a successor, and a bound on the work for a worktree with thousands of sessions. */
const SUCCESSORS = 50;

function supersedes(later: BoardSession, session: BoardSession, hasWork: boolean): boolean {
  const { ended = session.at, declaredAt } = session;
  // One that merely ran beside it has not seen what it left.
  const cameAfter = later.started >= (declaredAt ?? ended - CLOSING_TIME);
  if (!cameAfter || later.started <= session.started) return false;
  if (!hasWork) return true;
  // Work awaits its review until a later session declares something about that same work.
  const isSameWork = session.branch === undefined ? later.head === session.head : later.branch === session.branch;
  return isSameWork && later.proposal !== null && (later.state === 'awaiting' || later.state === 'asking');
}

/** Each worktree's sessions, in the order that they started. */
export function byWorktree<S extends Pick<BoardSession, 'clone' | 'worktree' | 'started'>>(
  sessions: S[],
): [S, ...S[]][] {
  const groups = groupBy(sessions, ({ clone, worktree }) => `${clone}/${worktree}`);
  return [...groups.values()].map((group) => group.sort((a, b) => a.started - b.started));
}

/** Of one worktree's sessions, in order, settles those that are over and that a later one has taken over from. */
export function settleSuperseded(group: BoardSession[], hasWorkToReview: (session: BoardSession) => boolean): void {
  const lastDropped = group.findLastIndex(({ settled }) => settled === 'dropped');
  group.forEach((session, index) => {
    if (mayBeRunning(session)) return;
    if (wantsHuman(session)) {
      const hasWork = hasWorkToReview(session);
      const successors = group.slice(index + 1, index + 1 + SUCCESSORS);
      if (successors.some((later) => supersedes(later, session, hasWork))) session.settled = 'superseded';
    }
    // Dropping a session also puts away the ones before it, unless they wait on another branch.
    if (index < lastDropped && (!wantsHuman(session) || session.branch === group[lastDropped]?.branch))
      session.settled = 'dropped';
  });
}

/** Settles other clones' sessions on a shared branch, once any of `sessions` has started later and claimed that branch. */
export function settleTakenOver(
  team: BoardSession[],
  sessions: BoardSession[],
  isShared: (branch: string) => boolean,
): void {
  const lastClaimed = new Map<string, number>();
  for (const { state, proposal, branch, started } of sessions) {
    if (state === 'awaiting' && proposal !== 'close' && branch && started > (lastClaimed.get(branch) ?? 0))
      lastClaimed.set(branch, started);
  }
  for (const session of team) {
    const { branch = '', at, ended = at } = session;
    if ((lastClaimed.get(branch) ?? 0) > ended && wantsHuman(session) && isShared(branch))
      session.settled = 'superseded';
  }
}
