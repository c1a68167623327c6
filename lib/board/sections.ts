import { DAY } from '../host/units.ts';
import { isCurrent } from './attention.ts';
import type { BoardSession } from './types.ts';

/** Where the board lists a session. A `silent` one is only counted. */
export type SessionSection = 'waiting' | 'open' | 'silent' | 'unlanded' | 'finished';

/** When it last did anything that its record shows. */
export const lastHeard = ({ declaredAt, ended, at }: BoardSession): number =>
  ended === undefined ? (declaredAt ?? at) : Math.max(ended, declaredAt ?? 0);

/** Nothing for a session that only `log` has. */
export function sectionOf(session: BoardSession): SessionSection | undefined {
  if (session.needsHuman) return 'waiting';
  if (session.unlanded) return 'unlanded';
  const isRecent = Date.now() - lastHeard(session) < DAY;
  if (isCurrent(session)) return session.own || isRecent ? 'open' : 'silent';
  // A chat that a person opened and closed is no news to them.
  const isNews = session.own && (session.governed || session.proposal !== null || session.state === 'error');
  return isNews && isRecent && session.settled !== 'dropped' ? 'finished' : undefined;
}
