import { objectFormat, type TreeEdit } from '../git/objects.ts';
import { LEDGER_REF } from '../git/refs.ts';
import { resolveName } from '../git/run.ts';
import { clearAbandonedLock } from '../git/swap-ref.ts';
import { messageOf } from '../host/errors.ts';
import { trace } from '../host/trace.ts';
import { type Note, noteIdAt, noteIdOf, notePathOf, readNotes } from '../ledger/notes.ts';
import { type LedgerRecord, parseRecord } from '../ledger/records.ts';
import { logError } from './error-log.ts';
import { fromName, fromNotes } from './from-note.ts';
import { pathOf, STORE_VERSION } from './layout.ts';
import { readLedgerState, saveLedgerState, writeNotes } from './ledger-state.ts';
import { allRecords, isSettled, isUnsettled, nameOf, namesOn, type Store, shelve, unshelve } from './records.ts';
import type { LedgerState, LocalRecord } from './schemas.ts';
import { noteText } from './to-note.ts';

// The records and the notes can each be rebuilt from the other. This file finds out when that is needed, and does it.

const ATTEMPTS = 3;

/** Writers queue: compare-and-swap alone keeps every record, but takes many rounds when dozens write at once. */
export function withLedgerLock<T>(store: Store, work: () => Promise<T>): Promise<T> {
  return store.disk.lock(pathOf(store.commonDir, 'lock', 'ledger'), work);
}

function localContent(store: Store, note: Note | undefined): LedgerRecord | undefined {
  return typeof note?.content === 'object' && note.content.clone === store.clone ? note.content : undefined;
}

/** Brings back each lost record from its note. One that has no note comes back from its name, where that says enough. */
function restoreLost(store: Store, notes: Note[], listed: string[]): LocalRecord[] {
  const records = allRecords(store);
  const present = new Set(records.map(nameOf));
  const lost = notes.flatMap((note) => localContent(store, note) ?? []).filter((note) => !present.has(nameOf(note)));
  const restored = fromNotes(store.commonDir, lost);
  for (const record of restored) present.add(nameOf(record));
  for (const name of new Set([...listed, ...namesOn(store)])) {
    if (present.has(name)) continue;
    const [, kind, id] = /^(\w+)\.(.*)$/.exec(name) as unknown as [string, LocalRecord['kind'], string];
    unshelve(store, { kind, id });
    restored.push(...fromName(store.commonDir, kind, id));
  }
  for (const record of restored) {
    trace('store', `rebuilt the lost record ${nameOf(record)}`);
    store.disk.remove(pathOf(store.commonDir, 'rules', record.id));
    shelve(store, record);
  }
  return [...records, ...restored];
}

async function reconcileOnce(store: Store, wanted: boolean | undefined): Promise<void> {
  const { commonDir, clone } = store;
  const last = readLedgerState(store);
  const detail = wanted ?? last?.detail ?? false;
  if (!store.readOnly) await clearAbandonedLock(commonDir, LEDGER_REF, last?.writing ?? false);
  const [format, commit] = await Promise.all([objectFormat(commonDir), resolveName(store, LEDGER_REF)]);
  const tree = commit && (await resolveName(store, `${commit}^{tree}`));
  const notes = await readNotes(commonDir, tree);

  const edits: TreeEdit[] = [];
  const frozen: string[] = [];
  const unmatched = new Map(notes.map((note) => [notePathOf(noteIdAt(note.path)), note]));
  const records = restoreLost(store, notes, last?.unsettled ?? []).map((record) => {
    const notePath = notePathOf(noteIdOf(format, { ...record, clone }));
    const note = unmatched.get(notePath);
    if (note?.content === 'newer') {
      frozen.push(notePath);
      return record;
    }
    unmatched.delete(notePath);
    // `git notes` picks its own fan-out.
    if (note && note.path !== notePath) edits.push({ path: note.path }, { path: notePath, blob: note.blob });
    const [found, text] = [localContent(store, note), noteText(record, clone, detail)];
    // Parsing puts the fields in one order.
    const agrees = text === undefined ? !note : JSON.stringify(found) === JSON.stringify(parseRecord(text));
    if (agrees && record.notePath === notePath) return record;
    const next: LocalRecord = { ...record, notePath };
    if (!agrees) {
      next.rev = Math.max(record.rev ?? 0, found?.rev ?? 0) + 1;
      if (next.kind === 'marker') next.stale = true;
      edits.push({ path: notePath, text: noteText(next, clone, detail) });
    }
    shelve(store, next);
    return next;
  });

  const state: LedgerState = {
    v: STORE_VERSION,
    clone,
    format,
    commit,
    tree,
    detail,
    frozen,
    guests: unmatched.size > 0 ? commit : undefined,
    count: records.length,
    unsettled: records.filter((record) => !isSettled(record)).map(nameOf),
  };
  saveLedgerState(store, { ...state, writing: true });
  await writeNotes(store, state, edits);
}

/**
 * Makes the notes and the records agree again: after a fetch over the ref, `git notes prune`, a killed writer, a
 * change of `gate.detail` or the loss of a private file. Other clones' notes are carried along. Needs the lock.
 */
export async function reconcile(store: Store, detail?: boolean): Promise<void> {
  trace('store', 'comparing every record with its note');
  for (let attempt = 1; ; attempt++) {
    try {
      return await reconcileOnce(store, detail);
    } catch (cause) {
      if (attempt < ATTEMPTS) continue;
      const error = new Error(`cannot write the ledger: ${messageOf(cause)}`, { cause });
      if (!store.tolerant) throw error;
      return logError(store.commonDir, 'ledger', error);
    }
  }
}

type Test = (state: LedgerState, locked: boolean) => boolean | Promise<boolean>;

/** A test most often fails because another writer is at work, so it is tried again once the lock is held. */
async function reconcileUnless(store: Store, test: Test, detail?: boolean): Promise<void> {
  const passes = async (locked: boolean): Promise<boolean> => {
    const state = readLedgerState(store);
    return state !== undefined && test(state, locked);
  };
  if (!(await passes(false))) await withLedgerLock(store, async () => (await passes(true)) || reconcile(store, detail));
}

/** Run whenever a store is opened: no open session and no debt has lost its record. */
export function checkUnsettled(store: Store): Promise<void> {
  return reconcileUnless(store, ({ unsettled }) => unsettled.every((name) => isUnsettled(store, name)));
}

/** The same for every record. It reads them all, so it is for the board, sweep and publishing. */
export function checkWholeStore(store: Store): Promise<void> {
  return reconcileUnless(store, ({ count }) => allRecords(store).length >= count);
}

/** The ref is where this clone left it, and the notes were made under this `gate.detail`. */
export function checkNotes(store: Store, tip: string | undefined, detail: boolean): Promise<void> {
  const test: Test = async (state, locked) =>
    !state.writing && state.detail === detail && state.commit === (locked ? await resolveName(store, LEDGER_REF) : tip);
  return reconcileUnless(store, test, detail);
}
