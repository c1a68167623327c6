import { counted } from '../host/text.ts';
import type { Unreadable } from '../ledger/records.ts';
import { inOrder } from './attention.ts';
import type { Team } from './team-rows.ts';
import type { Board, BoardMarker, BoardSession } from './types.ts';

export const UNREADABLE: Record<Unreadable, string> = {
  newer: 'in a newer format: upgrade git gate',
  broken: 'malformed',
  oversized: 'too large to read',
};

function unreadableTexts({ unreadable }: Team): string[] {
  return Object.entries(UNREADABLE).flatMap(([why, text]) => {
    const ids = unreadable.filter((note) => note.why === why).map(({ id }) => id.slice(0, 10));
    const named = [...ids.slice(0, 3), ...(ids.length > 3 ? ['…'] : [])].join(', ');
    return ids.length > 0 ? `${counted(ids.length, 'note')} (${named}) ${ids.length > 1 ? 'are' : 'is'} ${text}.` : [];
  });
}

/** The board of these rows, whether they come from a clone or from `peek`. */
export function assemble(
  team: Team,
  rows: { markers: BoardMarker[]; sessions: BoardSession[] },
  rest: Pick<Board, 'acks' | 'omitted' | 'unknown' | 'warnings' | 'base' | 'fetchedAt'>,
): Board {
  return {
    markers: rows.markers.filter(({ retired }) => !retired),
    sessions: inOrder(rows.sessions),
    retired: rows.markers.filter(({ retired }) => retired),
    clones: team.clones,
    unreadable: team.unreadable,
    failures: team.failures,
    ...rest,
    unknown: [...team.failures, ...unreadableTexts(team), ...rest.unknown],
  };
}
