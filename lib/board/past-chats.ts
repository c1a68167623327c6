import { groupBy } from '../host/groups.ts';
import { closedAt, type Session } from '../store/schemas.ts';

const byStart = (sessions: Session[]): Session[] => sessions.toSorted((a, b) => a.started - b.started);
const placeOf = ({ worktree, branch }: Session): string => `${worktree.id} ${branch}`;

/** An ungoverned session that is over, and that neither declared, failed, committed nor was dropped or resumed. */
function leftNoTrace(session: Session): boolean {
  const { governed, declaration, state, head, startHead, dropped, openedAt, started } = session;
  const wasQuiet = !governed && !declaration && (state === 'idle' || state === 'active') && dropped === undefined;
  return wasQuiet && closedAt(session) !== undefined && head === startHead && openedAt <= started;
}

/**
 * This clone's sessions without the old ones that left no trace, of which every `/clear` makes one. The last to start
 * on each branch of a worktree stays, since it may have taken over from another, and so do the `latest`.
 */
export function withoutPastChats(sessions: Session[], latest: number): Session[] {
  const since =
    Float64Array.from(sessions, ({ at = 0 }) => at)
      .sort()
      .at(-latest) ?? 0;
  const last = new Set(new Map(byStart(sessions).map((one) => [placeOf(one), one])).values());
  return sessions.filter((session) => (session.at ?? 0) >= since || last.has(session) || !leftNoTrace(session));
}

function withoutEarlierClaims(group: Session[]): Session[] {
  const claim = group.findLast(({ state, declaration }) => declaration && (state === 'awaiting' || state === 'asking'));
  if (claim?.branch === undefined) return group;
  // Whether the branch's commits are waiting for a person is told by these two.
  const witnesses = [
    group.findLast(({ head, startHead }) => head !== startHead),
    group.findLast(({ governed }) => governed),
  ];
  const isReplaced = (session: Session): boolean =>
    Math.max(session.started, closedAt(session) ?? Infinity, session.declaration?.at ?? 0) < claim.started;
  return group.filter(
    (session) => !isReplaced(session) || session.dropped !== undefined || witnesses.includes(session),
  );
}

/** Without the sessions that were over before a later one declared on the same branch of the same worktree. */
export function withoutReplaced(sessions: Session[]): Session[] {
  return [...groupBy(byStart(sessions), placeOf).values()].flatMap(withoutEarlierClaims);
}
