import { buildCommit, objectFormat, objectId, type TreeEdit } from '../git/objects.ts';
import { sleep } from '../host/async.ts';
import { noteIdAt, noteIdOf, notePathOf } from '../ledger/notes.ts';
import { type LedgerRecord, serializeRecord } from '../ledger/records.ts';
import { saveCloneId } from '../store/identity.ts';
import { lastWritten } from '../store/ledger-state.ts';
import { repair } from '../store/reconcile.ts';
import { allRecords, type Store } from '../store/records.ts';
import { toNote } from '../store/to-note.ts';
import { withLedgerLock } from '../store/transaction.ts';
import type { RemoteLedger } from './remote-ledger.ts';
import { type RemoteNote, remoteNotes } from './remote-notes.ts';
import { hasTwin, PUBLISH_MESSAGE, rememberPublished } from './twins.ts';

export interface Publication {
  /** This clone's records, as the remote now has them. */
  records: LedgerRecord[];
  /** How many notes were added, replaced or dropped. */
  changed: number;
  /** Whether this clone took a new id, because a copy of it had published under the old one. */
  renamed: boolean;
}

interface OwnNote {
  record: LedgerRecord;
  text: string;
  blob: string;
}

/** Each lost race is another clone's success, so this is also how many can publish at the same instant. */
const MAX_ATTEMPTS = 100;
/** A rival may hold the ref's lock without having moved it yet. */
const MAX_STALLS = 3;
const RACE = /\block|failed to update ref|fetch first|non-fast-forward|incorrect old value|already exists/;

/** By note id. They come straight through the allow-list, so nothing that was put on the local ref can ride along. */
async function ownNotes(store: Store, detail: boolean): Promise<Map<string, OwnNote>> {
  const format = await objectFormat(store.commonDir);
  const records = await withLedgerLock(store, async () => {
    // Until they are rebuilt from the notes, publishing would take this clone's debt off the remote.
    if (!lastWritten(store)) throw new Error("this clone's private records are missing");
    return allRecords(store);
  });
  return new Map(
    records
      .flatMap((own) => toNote(own, store.clone, detail) ?? [])
      .map((record) => {
        const text = serializeRecord(record);
        return [noteIdOf(format, record), { record, text, blob: objectId(format, 'blob', text) }];
      }),
  );
}

/** Replaces all of this clone's notes and touches no other. A newer format stays, even under one of its own keys. */
function editsFor(own: Map<string, OwnNote>, remote: RemoteNote[]): TreeEdit[] {
  const missing = new Map(own);
  const edits: TreeEdit[] = [];
  for (const note of remote) {
    const wanted = own.get(noteIdAt(note.path));
    if (!wanted && note.unreadable) continue;
    missing.delete(noteIdAt(note.path));
    if (note.blob !== wanted?.blob && note.unreadable !== 'newer') edits.push({ path: note.path, text: wanted?.text });
  }
  return [...edits, ...[...missing].map(([id, { text }]) => ({ path: notePathOf(id), text }))];
}

function takeNewId(store: Store, detail: boolean): Promise<void> {
  return withLedgerLock(store, () => {
    store.clone = saveCloneId(store.commonDir);
    return repair(store, detail);
  });
}

/** One commit on `fetched`, the remote's tip, pushed without force and rebuilt whenever another clone gets in first. */
export async function publish(
  store: Store,
  remote: RemoteLedger,
  fetched: string | undefined,
  detail: boolean,
): Promise<Publication> {
  let own = await ownNotes(store, detail);
  let renamed = false;
  for (let attempt = 1, stalls = 0, tip = fetched; ; attempt++) {
    const notesAtTip = async (): Promise<RemoteNote[]> => (tip ? remoteNotes(store, tip) : []);
    let notes = await notesAtTip();
    const differing = notes.filter(
      ({ path, blob, unreadable }) => !unreadable && blob !== own.get(noteIdAt(path))?.blob,
    );
    if (tip && (await hasTwin(store, tip, differing))) {
      await takeNewId(store, detail);
      [own, notes] = await Promise.all([ownNotes(store, detail), notesAtTip()]);
      renamed = true;
    }
    const edits = editsFor(own, notes);
    const done = { records: [...own.values()].map(({ record }) => record), changed: edits.length, renamed };
    rememberPublished(
      store,
      [...own.values()].map(({ blob }) => blob),
    );
    if (tip && edits.length === 0) return done;

    const { commit } = await buildCommit(store.commonDir, { parent: tip }, edits, PUBLISH_MESSAGE);
    const failure = await remote.push(commit);
    if (!failure) return done;
    await sleep(Math.random() * Math.min(25 * 2 ** attempt, 1000));
    const next = await remote.fetch();
    stalls = next === tip ? stalls + 1 : 0;
    const refused = stalls > (RACE.test(failure) ? MAX_STALLS : 0) || (tip && !next);
    if (refused || attempt === MAX_ATTEMPTS) throw new Error(`it did not take the ledger: ${failure}`);
    tip = next;
  }
}
