import { DAY } from '../host/units.ts';
import { noteIdOf, notePathOf } from '../ledger/notes.ts';
import { readLedgerState, saveLedgerState, writeNotes } from './ledger-state.ts';
import { reconcile, withLedgerLock } from './reconcile.ts';
import { isSettled, nameOf, readRecord, type Store, shelve, unshelve } from './records.ts';
import type { LedgerState, LocalRecord } from './schemas.ts';
import { noteText } from './to-note.ts';

export interface Transaction {
  store: Store;
  /** Saves the record, and its note if anything that the note shows has changed. */
  put(record: LocalRecord): void;
  drop(record: LocalRecord): void;
}

/** A marker's time tells teammates that its clone is still there, so a check renews it once a day. */
function isRenewed(record: LocalRecord, before: LocalRecord | undefined): boolean {
  if (record.kind !== 'marker' || before?.kind !== 'marker') return false;
  return record.checkedAt !== before.checkedAt && Math.abs(record.checkedAt - (before.at ?? 0)) > DAY;
}

/** Keeps `state` up to date, and collects the changed notes in `texts`. There is no state if the ledger is unusable. */
function begin(store: Store, state: LedgerState | undefined, texts: Map<string, string | undefined>): Transaction {
  const textOf = (record?: LocalRecord): string | undefined =>
    record && noteText(record, store.clone, state?.detail ?? false);
  const changeNote = ({ notePath }: LocalRecord, text?: string): void => {
    if (state && !state.writing) saveLedgerState(store, Object.assign(state, { writing: true }));
    if (notePath && !state?.frozen.includes(notePath)) texts.set(notePath, text);
  };
  const list = (record: LocalRecord, added: number, unsettled: boolean): void => {
    if (!state) return;
    state.count += added;
    state.unsettled = [
      ...state.unsettled.filter((name) => name !== nameOf(record)),
      ...(unsettled ? [nameOf(record)] : []),
    ];
  };
  return {
    store,
    put(record) {
      const before = readRecord(store, record.kind, record.id);
      const notePath =
        before?.notePath ?? (state && notePathOf(noteIdOf(state.format, { ...record, clone: store.clone })));
      const next = { ...record, rev: before?.rev, at: before?.at, notePath };
      if (isRenewed(next, before) || textOf(next) !== textOf(before)) {
        Object.assign(next, { rev: (before?.rev ?? 0) + 1, at: Date.now() });
        changeNote(next, textOf(next));
      }
      shelve(store, next);
      list(next, before ? 0 : 1, !isSettled(next));
    },
    drop(record) {
      changeNote(record);
      unshelve(store, record);
      list(record, -1, false);
    },
  };
}

/** Runs `work`, which must read what it changes, alone among this clone's writers. Its notes go out in one commit. */
export function transact<T>(store: Store, work: (transaction: Transaction) => T): Promise<T> {
  return withLedgerLock(store, async () => {
    let state = readLedgerState(store);
    if (!state || state.writing) state = await reconcile(store).then(() => readLedgerState(store));
    // If that failed, the notes stay behind, and the next attempt takes these changes along.
    const behind = state?.writing;
    const texts = new Map<string, string | undefined>();
    const result = work(begin(store, state, texts));
    const edits = [...texts].map(([path, text]) => ({ path, text }));
    if (state && behind) saveLedgerState(store, state);
    else if (state) await writeNotes(store, state, edits).catch(() => reconcile(store));
    return result;
  });
}
