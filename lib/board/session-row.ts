import type { Liveness } from '../host/liveness.ts';
import { FLAW_MEANINGS, type SessionRecord } from '../ledger/records.ts';
import { isReady } from '../store/schemas.ts';
import type { BoardSession } from './types.ts';

/**
 * The row for a session of any clone, from what its note says. A session's own clone then adds what only it knows.
 * The record itself becomes the row, since copying ten thousand would take as long as starting Node.
 */
export function sessionRow(record: SessionRecord, liveness: Liveness): BoardSession {
  const { state, proposal, flaw, at, verified, dropped } = record;
  const row: BoardSession = Object.assign(record as Omit<SessionRecord, 'proposal' | 'verified'>, {
    own: false,
    here: false,
    needsHuman: false,
    liveness,
    proposal: proposal ?? null,
    verified: verified ?? null,
  });
  // A note's `ready` counts only if the rest of the note bears it out.
  row.ready &&= verified !== false && isReady({ state, declaration: proposal && { proposal, flaw, at } });
  if (flaw) row.reason = FLAW_MEANINGS[flaw];
  if (flaw === 'landed') markLanded(row);
  if (dropped !== undefined) row.settled = 'dropped';
  return row;
}

/** For a claim whose commit the base is found to hold. */
export function markLanded(session: BoardSession): void {
  if (session.state !== 'awaiting') return;
  session.settled ??= 'landed';
  if (session.proposal === 'merge')
    Object.assign(session, { ready: false, flaw: 'landed', reason: FLAW_MEANINGS.landed });
}
