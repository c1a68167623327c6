import { DAY } from '../host/units.ts';
import { locate } from './identity.ts';
import { allRecords, readRecord, type Store } from './records.ts';
import type { LocalRecord, Marker, Session } from './schemas.ts';
import { tellOnce } from './told.ts';
import type { Transaction } from './transaction.ts';

export const RETENTION = 30 * DAY;

/** Whether the session waits for an answer or a review. */
export function needsHuman({ state, declaration }: Pick<Session, 'state' | 'declaration'>): boolean {
  // A closed session that is parked has nobody left to wake.
  return state === 'asking' || state === 'parked' || (state === 'awaiting' && declaration?.proposal !== 'close');
}

/** Clears the marker of a removed worktree. The record stays for a while, to overrule older copies of it. */
export function retire(transaction: Transaction, marker: Marker): void {
  transaction.put({ ...marker, findings: [], notices: [], quiet: [], quietSince: undefined, retired: true });
}

export function retireRemoved(transaction: Transaction, markers: Marker[]): void {
  for (const marker of markers)
    if (!marker.retired && locate(transaction.store.commonDir, marker.worktree) === 'removed')
      retire(transaction, marker);
}

function isExpired(store: Store, record: LocalRecord, now: number): boolean {
  if (record.kind === 'ack') return now - record.until > RETENTION;
  if (record.kind === 'marker') return record.retired === true && now - (record.at ?? 0) > RETENTION;
  if (record.ended === undefined || record.lingering || now - record.ended <= RETENTION) return false;
  // A question is not settled by age, only by a later session in its worktree or by that worktree's removal.
  const marker = needsHuman(record) ? readRecord(store, 'marker', record.worktree.id) : undefined;
  return marker?.lastSession !== record.id || marker.retired === true;
}

/** True once a day, since retention reads every record. */
export function isRetentionDue(store: Store): boolean {
  return tellOnce(store.commonDir, 'retention', [String(Math.floor(Date.now() / DAY))]);
}

/** Retires the markers of removed worktrees and drops what has been settled for 30 days. Returns what it dropped. */
export function applyRetention(transaction: Transaction): LocalRecord[] {
  const { store } = transaction;
  const records = allRecords(store);
  retireRemoved(
    transaction,
    records.filter((record) => record.kind === 'marker'),
  );
  const expired = records.filter((record) => isExpired(store, record, Date.now()));
  for (const record of expired) transaction.drop(record);
  return expired;
}
