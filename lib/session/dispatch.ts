import { forgetBeat } from '../store/activity.ts';
import { readRecord, type Store } from '../store/records.ts';
import type { Session } from '../store/schemas.ts';
import { type Transaction, transact } from '../store/transaction.ts';
import { removeSkipRules, writeSkipRules } from './launcher-rules.ts';

/** The one way to write a session. The launcher never holds rules for a state other than the saved one. */
export function saveSession(transaction: Transaction, session: Session): void {
  const { store } = transaction;
  removeSkipRules(store, session.id);
  transaction.put(session);
  if (session.ended !== undefined) forgetBeat(store, session.id);
  else if (!session.ending) writeSkipRules(store, session);
}

/** Changes a session as it stands once the lock is held. */
export function updateSession(store: Store, id: string, change: (session: Session) => Session): Promise<Session> {
  return transact(store, (transaction) => {
    const session = readRecord(store, 'session', id);
    if (!session) throw new Error(`session ${id} is no longer in the ledger`);
    const changed = change(session);
    saveSession(transaction, changed);
    return changed;
  });
}
