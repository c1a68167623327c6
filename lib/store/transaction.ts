import { LEDGER_REF, type Refs } from '../git/refs.ts';
import { resolveName } from '../git/run.ts';
import { messageOf } from '../host/errors.ts';
import { withLock } from '../host/lock.ts';
import { DAY } from '../host/units.ts';
import { noteIdOf, notePathOf } from '../ledger/notes.ts';
import { serializeRecord } from '../ledger/records.ts';
import { logError } from './error-log.ts';
import { privateDir } from './layout.ts';
import { beginWrite, finishWrite, lastWritten, type Written, wasInterrupted } from './ledger-state.ts';
import { repair } from './reconcile.ts';
import { readRecord, type Store, shelve, unshelve } from './records.ts';
import type { LocalRecord } from './schemas.ts';
import { toNote } from './to-note.ts';

export interface Transaction {
  store: Store;
  /** Saves the record, and its note if anything that the note shows has changed. */
  put(record: LocalRecord): void;
  drop(record: LocalRecord): void;
}

const REPAIR_ATTEMPTS = 3;

/** Writers queue: compare-and-swap alone keeps every record, but takes many rounds when dozens write at once. */
export function withLedgerLock<T>(store: Store, work: () => Promise<T>): Promise<T> {
  return withLock(privateDir(store.commonDir, 'ledger.lock'), work);
}

async function repairWithRetry(store: Store, detail?: boolean): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await repair(store, detail);
    } catch (cause) {
      if (attempt < REPAIR_ATTEMPTS) continue;
      const error = new Error(`cannot write the ledger: ${messageOf(cause)}`, { cause });
      if (store.mode !== 'hook') throw error;
      return logError(store.commonDir, 'ledger', error);
    }
  }
}

function isAligned(store: Store, tip: string | undefined, detail: boolean): boolean {
  const written = lastWritten(store);
  return written !== undefined && written.commit === tip && written.detail === detail && !wasInterrupted(store);
}

/** Repairs the ledger if its ref is not where this clone left it, or its notes were made under another `gate.detail`. */
export async function alignLedger(store: Store, refs: Refs, detail: boolean): Promise<void> {
  if (store.mode === 'read' || isAligned(store, refs.tips.get(LEDGER_REF), detail)) return;
  await withLedgerLock(store, async () => {
    // Most often another writer moved the ref after the caller looked.
    if (!isAligned(store, await resolveName(store, LEDGER_REF), detail)) await repairWithRetry(store, detail);
  });
}

function begin(store: Store, written: Written | undefined, texts: Map<string, string | undefined>): Transaction {
  const noteOf = (record: LocalRecord | undefined): string | undefined => {
    const projected = record && toNote(record, store.clone, written?.detail ?? false);
    return projected && serializeRecord(projected);
  };
  const changeNote = ({ notePath }: LocalRecord, text: string | undefined): void => {
    if (texts.size === 0) beginWrite(store);
    if (notePath && !written?.frozen.includes(notePath)) texts.set(notePath, text);
  };
  return {
    store,
    put(record) {
      const before = readRecord(store, record.kind, record.id);
      const notePath =
        before?.notePath ?? (written && notePathOf(noteIdOf(written.format, { ...record, clone: store.clone })));
      const next = { ...record, rev: before?.rev, at: before?.at, notePath };
      // A marker's time tells teammates that its clone is still there, so it is renewed daily.
      const due =
        next.kind === 'marker' &&
        Math.abs(next.checkedAt - (next.at ?? 0)) > DAY &&
        next.checkedAt !== (before as typeof next)?.checkedAt;
      if (due || noteOf(next) !== noteOf(before)) {
        Object.assign(next, { rev: (before?.rev ?? 0) + 1, at: Date.now() });
        changeNote(next, noteOf(next));
      }
      shelve(store, next);
    },
    drop(record) {
      changeNote(record, undefined);
      unshelve(store, record.kind, record.id);
    },
  };
}

/** Runs `work`, which must read what it changes, alone among this clone's writers. Its notes go out in one commit. */
export function transact<T>(store: Store, work: (transaction: Transaction) => T): Promise<T> {
  if (store.mode === 'read') throw new Error('the ledger was opened for reading');
  return withLedgerLock(store, async () => {
    if (!lastWritten(store) || wasInterrupted(store)) await repairWithRetry(store);
    const written = lastWritten(store);
    const behind = wasInterrupted(store);
    const texts = new Map<string, string | undefined>();
    const result = work(begin(store, written, texts));
    // If the repair above failed, the flag stays and the next one takes these changes along.
    if (written && !behind && wasInterrupted(store)) {
      const edits = [...texts].map(([path, text]) => ({ path, text }));
      await finishWrite(store, written, edits).catch(() => repairWithRetry(store));
    }
    return result;
  });
}
