import type { Board, BoardMarker, BoardSession } from '../../lib/board/types.ts';
import type { AckRecord } from '../../lib/ledger/records.ts';

export type Entry = BoardSession | BoardMarker | (AckRecord & { own: boolean });

/** Every readable record as it stands now, the latest change first. `clone` is this clone's id. */
export function entriesOf({ sessions, markers, retired, acks }: Board, clone: string): Entry[] {
  const entries = [...sessions, ...markers, ...retired, ...acks.map((ack) => ({ ...ack, own: ack.clone === clone }))];
  return entries.sort((a, b) => b.at - a.at);
}
