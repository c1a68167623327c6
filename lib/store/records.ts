import type { Kind } from '../ledger/records.ts';
import { type Disk, parseChecked } from './disk.ts';
import { pathOf, storeDir } from './layout.ts';
import { readInBulk } from './read-in-bulk.ts';
import { LocalRecord, type Marker, type RecordOfKind, type Session } from './schemas.ts';

/** This clone's own records. They are read here and written through transaction.ts. */
export interface Store {
  commonDir: string;
  clone: string;
  disk: Disk;
  /** Its changes stay in memory, and it moves no ref. */
  readOnly: boolean;
  /** A failure to write the notes is logged and not thrown, because the records are safe and a hook must go on. */
  tolerant: boolean;
}

/** The shelf of records that every start must look at. Settled ones, which may be many, lie on one shelf a kind. */
const UNSETTLED = 'unsettled';
const KINDS: Kind[] = ['marker', 'session', 'ack'];

export const nameOf = ({ kind, id }: Pick<LocalRecord, 'kind' | 'id'>): string => `${kind}.${id}`;

export function isSettled(record: LocalRecord): boolean {
  if (record.kind === 'marker') return record.findings.length === 0 && (!record.stale || record.retired === true);
  return record.kind === 'session' && record.phase.name === 'settled';
}

const fileOf = (store: Store, shelf: string, name: string): string =>
  pathOf(store.commonDir, 'record', `${shelf}/${name}`);

/** A hook reads the same few records many times, and checks each text once. */
const lastRead = new Map<string, { text: string; record?: LocalRecord }>();

function readFrom<K extends Kind>(store: Store, shelf: string, name: string): RecordOfKind<K> | undefined {
  const text = store.disk.read(fileOf(store, shelf, name));
  if (text === undefined) return undefined;
  const known = lastRead.get(name);
  const record = known?.text === text ? known.record : parseChecked(LocalRecord, text);
  if (shelf === UNSETTLED) lastRead.set(name, { text, record });
  return record as RecordOfKind<K> | undefined;
}

/** The names on a shelf, whether or not their files can be read. */
export function namesOn(store: Store, shelf = UNSETTLED): string[] {
  return store.disk
    .list(storeDir(store.commonDir, shelf))
    .flatMap((file) => (file.endsWith('.json') ? file.slice(0, -'.json'.length) : []));
}

function readUnsettled<K extends Kind>(store: Store, kind: K): RecordOfKind<K>[] {
  return namesOn(store).flatMap((name) => (name.startsWith(`${kind}.`) && readFrom<K>(store, UNSETTLED, name)) || []);
}

function readSettled<K extends Kind>(
  store: Store,
  kind: K,
  names = namesOn(store, kind),
  set: string = kind,
): RecordOfKind<K>[] {
  const files = names.map((name) => `${name}.json`);
  const read = (path: string): LocalRecord | undefined => parseChecked(LocalRecord, store.disk.read(path));
  return readInBulk(store, set, storeDir(store.commonDir, kind), files, read) as RecordOfKind<K>[];
}

/** Those of these sessions that are settled and whole. `set` names the choice, for the copy that is kept of it. */
export function settledSessions(store: Store, ids: string[], set: string): Session[] {
  return readSettled(
    store,
    'session',
    ids.map((id) => nameOf({ kind: 'session', id })),
    set,
  );
}

export const isUnsettled = (store: Store, name: string): boolean => readFrom(store, UNSETTLED, name) !== undefined;

export function readRecord<K extends Kind>(store: Store, kind: K, id: string): RecordOfKind<K> | undefined {
  const name = nameOf({ kind, id });
  return readFrom<K>(store, UNSETTLED, name) ?? readFrom<K>(store, kind, name);
}

/** Takes time in proportion to the ledger, so no hook calls it except for acks, which are few. */
export function listRecords<K extends Kind>(store: Store, kind: K): RecordOfKind<K>[] {
  const records = [...readSettled(store, kind), ...readUnsettled(store, kind)];
  return [...new Map(records.map((record) => [record.id, record])).values()];
}

export function allRecords(store: Store): LocalRecord[] {
  return KINDS.flatMap((kind) => listRecords(store, kind));
}

/** Sessions that are open, ending or owing. */
export function currentSessions(store: Store): Session[] {
  return readUnsettled(store, 'session');
}

/** Markers that have findings or are stale. */
export function unsettledMarkers(store: Store): Marker[] {
  return readUnsettled(store, 'marker');
}

export function markersWithFindings(store: Store): Marker[] {
  return unsettledMarkers(store).filter(({ findings }) => findings.length > 0);
}

/** A record is written to its new shelf before it leaves the old one, so that a crash never leaves it missing. */
export function shelve(store: Store, record: LocalRecord): void {
  const [to, from] = isSettled(record) ? [record.kind, UNSETTLED] : [UNSETTLED, record.kind];
  store.disk.write(fileOf(store, to, nameOf(record)), JSON.stringify(record));
  store.disk.remove(fileOf(store, from, nameOf(record)));
}

export function unshelve(store: Store, record: Pick<LocalRecord, 'kind' | 'id'>): void {
  for (const shelf of [UNSETTLED, record.kind]) store.disk.remove(fileOf(store, shelf, nameOf(record)));
}
