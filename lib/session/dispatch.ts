import { forgetBeat } from '../store/activity.ts';
import type { OwnSession } from '../store/schemas.ts';
import { getOwn, type Store } from '../store/records.ts';
import { type Transaction, transact } from '../store/transaction.ts';
import { removeSkipRules, writeSkipRules } from './launcher-rules.ts';

/** The one way to write a session. The launcher never holds rules for a state other than the saved one. */
export function saveSession(transaction: Transaction, session: OwnSession): void {
  const { store } = transaction;
  removeSkipRules(store, session.id);
  transaction.put(session);
  if (session.ended !== undefined) forgetBeat(store, session.id);
  else if (!session.ending) writeSkipRules(store, session);
}

/** Changes a session as it stands once the lock is held. */
export function updateSession(
  store: Store,
  id: string,
  change: (session: OwnSession) => OwnSession,
): Promise<OwnSession> {
  return transact(store, (transaction) => {
    const session = getOwn(store, 'session', id);
    if (!session) throw new Error(`session ${id} is no longer in the ledger`);
    const changed = change(session);
    saveSession(transaction, changed);
    return changed;
  });
}
