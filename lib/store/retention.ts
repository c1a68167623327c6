import { statSync } from 'node:fs';
import type { Refs } from '../git/refs.ts';
import { DAY } from '../host/units.ts';
import { told } from './cache.ts';
import { stopDeferring } from './deferred-events.ts';
import { locate } from './identity.ts';
import { pathOf } from './layout.ts';
import { allRecords, isSettled, readRecord, type Store } from './records.ts';
import { closedAt, type LocalRecord, type Marker, type Session } from './schemas.ts';
import type { Transaction } from './transaction.ts';

export const RETENTION = 30 * DAY;

/** Whether the session waits for an answer or a review. */
export function needsHuman({ state, declaration }: Pick<Session, 'state' | 'declaration'>): boolean {
  // A closed session that is parked has nobody left to wake.
  return ['asking', 'error', 'parked'].includes(state) || (state === 'awaiting' && declaration?.proposal !== 'close');
}

/** Clears the marker of a removed worktree. The record stays for a while, to overrule older copies of it. */
export function retire(transaction: Transaction, marker: Marker): void {
  transaction.put({ ...marker, findings: [], notices: [], owedBy: undefined, retired: true });
}

export function retireRemoved(transaction: Transaction, markers: Marker[]): void {
  for (const marker of markers)
    if (!marker.retired && locate(transaction.store.commonDir, marker.worktree) === 'removed')
      retire(transaction, marker);
}

/** Whether the record is past keeping. */
export function isExpired(store: Store, record: LocalRecord, now = Date.now()): boolean {
  if (record.kind === 'ack') return now - record.until > RETENTION;
  if (record.kind === 'marker') return record.retired === true && now - (record.at ?? 0) > RETENTION;
  if (now - (closedAt(record) ?? now) <= RETENTION) return false;
  // A question is not settled by age, only by a later session in its worktree or by that worktree's removal.
  const marker = needsHuman(record) ? readRecord(store, 'marker', record.worktree.id) : undefined;
  return marker?.lastSession !== record.id || marker.retired === true;
}

/** Whether its commits are still the tip of their branch. The board shows such work until it lands or is dropped. */
function holdsWork(record: LocalRecord, { tips }: Refs): boolean {
  if (record.kind !== 'session' || record.dropped !== undefined || record.head === record.startHead) return false;
  return tips.get(`refs/heads/${record.branch}`) === record.head;
}

/** True once a day, since retention reads every record. */
export function isRetentionDue(store: Store): boolean {
  return told(store, 'retention').tell([String(Math.floor(Date.now() / DAY))]);
}

/** Retires the markers of removed worktrees and drops what has been settled for 30 days. */
export function applyRetention(transaction: Transaction, refs: Refs): void {
  const { store } = transaction;
  const records = allRecords(store);
  retireRemoved(
    transaction,
    records.filter((record) => record.kind === 'marker'),
  );
  const expired = records.filter((record) => (record.kind === 'ack' || isSettled(record)) && isExpired(store, record));
  for (const record of expired) if (!holdsWork(record, refs)) transaction.drop(record);
  // Subagents with ids of their own have rules, no record and no end.
  for (const id of store.disk.list(pathOf(store.commonDir, 'events'))) {
    const heard = statSync(pathOf(store.commonDir, 'events', id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - heard > DAY && !readRecord(store, 'session', id)) stopDeferring(store, id);
  }
}
