import { mayPublish } from '../config/may-publish.ts';
import type { Workspace } from '../config/workspace.ts';
import type { Ack } from '../ledger/acks.ts';
import { type AckRecord, checkMessage } from '../ledger/records.ts';
import { SESSION_STAMP_PREFIX, sessionStamp } from '../ledger/session-stamp.ts';
import { startPublisher } from '../session/workers.ts';
import type { LocalAck } from '../store/schemas.ts';
import { transact } from '../store/transaction.ts';
import { mayBeRunning } from './attention.ts';
import type { BoardSession, Row } from './types.ts';

// A dismissal takes another clone's session or debt off everyone's board. It is an ack that never runs out, so a
// reader that knows nothing of dismissals still reads it, and still counts the debt as accepted.

const FOREVER = Date.UTC(9999, 0, 1);

export const isDismissal = ({ until }: Pick<Ack, 'until'>): boolean => until >= FOREVER;

export const dismissesSession = (ack: Pick<Ack, 'id' | 'until'>): boolean =>
  isDismissal(ack) && ack.id.startsWith(SESSION_STAMP_PREFIX);

/** Returns those that it has settled. */
export function settleDismissed(sessions: BoardSession[], acks: AckRecord[]): BoardSession[] {
  const dismissals = acks.filter(dismissesSession);
  const named = new Set(dismissals.map(({ marker }) => marker.id));
  const stamps = new Set(dismissals.map(({ id }) => id));
  // Its own clone can see that a session still runs, and its next question would have the same stamp.
  const dismissed = sessions.filter(
    (session) => named.has(session.id) && !(session.own && mayBeRunning(session)) && stamps.has(sessionStamp(session)),
  );
  for (const session of dismissed) session.settled = 'dropped';
  return dismissed;
}

/** Records that these sessions, and the findings of these markers, need nobody. */
export async function dismiss(
  { store, repo, config }: Workspace,
  rows: Row[],
  reason = 'dropped',
): Promise<LocalAck[]> {
  checkMessage(reason);
  const acks = rows.flatMap((row) => {
    const targets = row.kind === 'marker' ? row.findings : [{ stamp: sessionStamp(row), check: 'session', count: 1 }];
    return targets.map(
      ({ stamp, check, count }): LocalAck => ({
        kind: 'ack',
        id: stamp,
        marker: { clone: row.clone, id: row.id },
        check,
        count,
        until: FOREVER,
        reason,
        by: config.user,
      }),
    );
  });
  await transact(store, (transaction) => {
    for (const ack of acks) transaction.put(ack);
  });
  if (mayPublish(config)) startPublisher(store.commonDir, repo);
  return acks;
}
