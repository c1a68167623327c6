import { closedAt, type Session } from '../store/schemas.ts';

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
  const byStart = sessions.toSorted((a, b) => a.started - b.started);
  const last = new Set(new Map(byStart.map((one) => [`${one.worktree.id} ${one.branch}`, one])).values());
  return sessions.filter((session) => (session.at ?? 0) >= since || last.has(session) || !leftNoTrace(session));
}
