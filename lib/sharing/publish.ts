import type { Config } from '../config/load-config.ts';
import type { Workspace } from '../config/workspace.ts';
import { buildCommit, objectFormat, objectId, type TreeEdit } from '../git/objects.ts';
import { sleep } from '../host/async.ts';
import { type Note, noteIdAt, noteIdOf, notePathOf } from '../ledger/notes.ts';
import { type LedgerRecord, serializeRecord, type Unreadable } from '../ledger/records.ts';
import { extractNotes } from '../store/extract-notes.ts';
import { fromNotes } from '../store/from-note.ts';
import { saveCloneId } from '../store/identity.ts';
import { checkWholeStore, reconcile, withLedgerLock } from '../store/reconcile.ts';
import { allRecords, readRecord, type Store, shelve } from '../store/records.ts';
import { isExpired } from '../store/retention.ts';
import type { LocalRecord } from '../store/schemas.ts';
import { toNote } from '../store/to-note.ts';
import type { RemoteLedger } from './remote-ledger.ts';
import { hasTwin, rememberPublished } from './twins.ts';

export interface Publication {
  /** This clone's records, as the remote now has them. */
  records: LedgerRecord[];
  /** How many notes were added, replaced or dropped. */
  changed: number;
  /** Whether this clone took a new id, because a copy of it had published under the old one. */
  renamed: boolean;
}

/** Whether a record that the remote does not have yet goes out now. */
type IsDue = (record: LedgerRecord) => boolean;

interface LocalNote {
  record: LedgerRecord;
  text: string;
  blob: string;
}

const DEFAULT_MESSAGE = 'git gate publish';

/** Each lost race is another clone's success, so this is also how many can publish at the same instant. */
const MAX_ATTEMPTS = 100;
/** A rival may hold the ref's lock without having moved it yet. */
const MAX_STALLS = 3;
const RACE = /\block|failed to update ref|fetch first|non-fast-forward|incorrect old value|already exists/;

/** A note of the remote's ledger that bears this clone's id, or that cannot be read and so might. */
interface RemoteNote {
  path: string;
  blob: string;
  content: LedgerRecord | Unreadable;
}

async function remoteNotes(store: Store, commit: string | undefined): Promise<RemoteNote[]> {
  const pick = (note: Note): RemoteNote | undefined =>
    typeof note.content === 'string' || note.content.clone === store.clone ? note : undefined;
  return commit ? Object.values((await extractNotes(store, 'publish', { commit, version: commit }, pick)).notes) : [];
}

/**
 * Only retention takes a note off the remote. If the remote has one of this clone's notes and the clone has no such
 * record, the record was lost, and is rebuilt from that note. Returns whether any was.
 */
async function recoverFrom(store: Store, notes: RemoteNote[]): Promise<boolean> {
  const lost = (): LocalRecord[] => {
    const missing = notes.flatMap(({ content }) =>
      typeof content === 'string' || readRecord(store, content.kind, content.id) ? [] : content,
    );
    return fromNotes(store.commonDir, missing).filter((record) => !isExpired(store, record));
  };
  if (lost().length === 0) return false;
  await withLedgerLock(store, () => {
    for (const record of lost()) shelve(store, record);
    return reconcile(store);
  });
  return true;
}

/** By note id. They come straight through the allow-list, so nothing that was put on the local ref can ride along. */
async function localNotes(store: Store, { detail, label }: Config): Promise<Map<string, LocalNote>> {
  const format = await objectFormat(store.commonDir);
  await checkWholeStore(store);
  const records = await withLedgerLock(store, async () => allRecords(store));
  return new Map(
    records
      .flatMap((own) => toNote(own, store.clone, detail, label) ?? [])
      .map((record) => {
        const text = serializeRecord(record);
        return [noteIdOf(format, record), { record, text, blob: objectId(format, 'blob', text) }];
      }),
  );
}

/** Replaces all of this clone's notes and touches no other. A newer format stays, even under one of its own keys. */
function editsFor(own: Map<string, LocalNote>, remote: RemoteNote[], isDue: IsDue): TreeEdit[] {
  const missing = new Map([...own].filter(([, { record }]) => isDue(record)));
  const edits: TreeEdit[] = [];
  for (const note of remote) {
    const wanted = own.get(noteIdAt(note.path));
    if (!wanted && typeof note.content === 'string') continue;
    missing.delete(noteIdAt(note.path));
    if (note.blob !== wanted?.blob && note.content !== 'newer') edits.push({ path: note.path, text: wanted?.text });
  }
  return [...edits, ...[...missing].map(([id, { text }]) => ({ path: notePathOf(id), text }))];
}

function takeNewId(store: Store, detail: boolean): Promise<void> {
  return withLedgerLock(store, () => {
    store.clone = saveCloneId(store);
    return reconcile(store, detail);
  });
}

/** One commit on `fetched`, the remote's tip, pushed without force and rebuilt whenever another clone gets in first. */
export async function publish(
  { store, config }: Workspace,
  remote: RemoteLedger,
  fetched: string | undefined,
  isDue: IsDue,
): Promise<Publication> {
  const { detail, sign, message = DEFAULT_MESSAGE } = config;
  let own = await localNotes(store, config);
  let renamed = false;
  for (let attempt = 1, stalls = 0, tip = fetched; ; attempt++) {
    let notes = await remoteNotes(store, tip);
    const differing = notes.filter(
      ({ path, blob, content }) => typeof content !== 'string' && blob !== own.get(noteIdAt(path))?.blob,
    );
    if (tip && (await hasTwin(store, tip, differing))) {
      await takeNewId(store, detail);
      [own, notes] = await Promise.all([localNotes(store, config), remoteNotes(store, tip)]);
      renamed = true;
    }
    if (
      await recoverFrom(
        store,
        differing.filter((note) => notes.includes(note)),
      )
    )
      own = await localNotes(store, config);
    const edits = editsFor(own, notes, isDue);
    const done = { records: [...own.values()].map(({ record }) => record), changed: edits.length, renamed };
    rememberPublished(
      store,
      [...own.values()].map(({ blob }) => blob),
    );
    if (tip && edits.length === 0) return done;

    const { tree } = await buildCommit(store.commonDir, { parent: tip }, edits);
    const failure = await remote.push(await remote.commit({ tree, parent: tip, message, sign }));
    if (!failure) return done;
    await sleep(Math.random() * Math.min(25 * 2 ** attempt, 1000));
    const next = await remote.fetch();
    stalls = next === tip ? stalls + 1 : 0;
    const refused = stalls > (RACE.test(failure) ? MAX_STALLS : 0) || (tip && !next);
    if (refused || attempt === MAX_ATTEMPTS) throw new Error(`it answered ${failure}`);
    tip = next;
  }
}
