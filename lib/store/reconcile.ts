import { objectFormat, type TreeEdit } from '../git/objects.ts';
import { LEDGER_REF } from '../git/refs.ts';
import { resolveName } from '../git/run.ts';
import { clearAbandonedLock } from '../git/swap-ref.ts';
import { type Note, noteIdAt, noteIdOf, notePathOf, readNotes } from '../ledger/notes.ts';
import { type LedgerRecord, parseRecord, serializeRecord } from '../ledger/records.ts';
import { recoverAll } from './from-note.ts';
import { knownWorktrees } from './identity.ts';
import { beginWrite, finishWrite, lastWritten, wasInterrupted } from './ledger-state.ts';
import { allRecords, readRecord, type Store, shelve } from './records.ts';
import type { LocalRecord } from './schemas.ts';
import { toNote } from './to-note.ts';

function ownContent(store: Store, { content }: Note): LedgerRecord | undefined {
  return typeof content !== 'string' && content.clone === store.clone ? content : undefined;
}

/** Parsing puts the fields in one order. */
function isSame(note: LedgerRecord | undefined, text: string): boolean {
  return JSON.stringify(note) === JSON.stringify(parseRecord(text));
}

/**
 * Makes the notes agree with the private records again, after a fetch over the ref, `git notes prune`, a killed
 * writer, a change of `gate.detail` or the loss of the private directory. Others' notes and unreadable ones are
 * carried along. The caller holds the ledger's lock.
 */
export async function repair(store: Store, detail = lastWritten(store)?.detail ?? false): Promise<void> {
  const { commonDir, clone } = store;
  await clearAbandonedLock(commonDir, LEDGER_REF, wasInterrupted(store));
  const [format, commit] = await Promise.all([objectFormat(commonDir), resolveName(store, LEDGER_REF)]);
  const tree = commit && (await resolveName(store, `${commit}^{tree}`));
  const notes = await readNotes(commonDir, tree);
  beginWrite(store);

  const places = knownWorktrees(commonDir);
  const lost = notes
    .flatMap((note) => ownContent(store, note) ?? [])
    .filter(({ kind, id }) => !readRecord(store, kind, id));
  for (const record of recoverAll(lost, places)) shelve(store, record);

  const edits: TreeEdit[] = [];
  const others = new Map(notes.map((note) => [notePathOf(noteIdAt(note.path)), note]));

  const frozen: string[] = [];
  for (const record of allRecords(store)) {
    const notePath = notePathOf(noteIdOf(format, { ...record, clone }));
    const note = others.get(notePath);
    if (note?.content === 'newer') {
      frozen.push(notePath);
      continue;
    }
    others.delete(notePath);
    // `git notes` picks its own fan-out.
    if (note && note.path !== notePath) edits.push({ path: note.path }, { path: notePath, blob: note.blob });
    const found = note && ownContent(store, note);
    const textOf = (own: LocalRecord): string | undefined => {
      const projected = toNote(own, clone, detail);
      return projected && serializeRecord(projected);
    };
    const text = textOf(record);
    if (text === undefined ? !note : isSame(found, text)) {
      if (record.notePath !== notePath) shelve(store, { ...record, notePath });
      continue;
    }
    const rewritten: LocalRecord = { ...record, notePath, rev: Math.max(record.rev ?? 0, found?.rev ?? 0) + 1 };
    if (rewritten.kind === 'marker') rewritten.stale = true;
    shelve(store, rewritten);
    edits.push({ path: notePath, text: textOf(rewritten) });
  }

  await finishWrite(
    store,
    { clone, format, commit, tree, detail, frozen, guests: others.size > 0 ? commit : undefined },
    edits,
  );
}
