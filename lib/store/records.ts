import type { Repo } from '../git/repo.ts';
import { listNames, readJson, removeFile, replaceFile } from '../host/files.ts';
import type { Kind } from '../ledger/records.ts';
import { cloneId, knownCloneId } from './identity.ts';
import { stateDir } from './layout.ts';
import type { LocalRecord, Marker, RecordOfKind, Session } from './schemas.ts';

/** This clone's own records. They are read here and written through transaction.ts. */
export interface Store {
  commonDir: string;
  /** Empty when a clone that has no id yet is only being read. */
  clone: string;
  /** `read` writes nothing, not even a cache. `hook` logs a failure to write the notes where `write` throws it. */
  mode: 'read' | 'write' | 'hook';
}

/** Each kind has a shelf for what every start must look at, and one for the rest, which may grow large. */
const SHELVES: Record<Kind, [string, ...string[]]> = {
  marker: ['unsettled-markers', 'markers'],
  session: ['unsettled', 'sessions'],
  ack: ['acks'],
};

export async function openStore({ commonDir }: Pick<Repo, 'commonDir'>, mode: Store['mode']): Promise<Store> {
  return { commonDir, mode, clone: mode === 'read' ? (knownCloneId(commonDir) ?? '') : await cloneId(commonDir) };
}

function isSettled(record: LocalRecord): boolean {
  if (record.kind === 'marker') return record.findings.length === 0 && (!record.stale || record.retired === true);
  return record.kind === 'session' && record.ended !== undefined && !record.lingering;
}

const fileOf = (store: Store, shelf: string, id: string): string => stateDir(store.commonDir, shelf, `${id}.json`);

function readShelf<K extends Kind>(store: Store, shelf: string): RecordOfKind<K>[] {
  if (!store.clone) return [];
  const directory = stateDir(store.commonDir, shelf);
  return listNames(directory).flatMap(
    (name) => (name.endsWith('.json') && readJson<RecordOfKind<K>>(`${directory}/${name}`)) || [],
  );
}

export function readRecord<K extends Kind>(store: Store, kind: K, id: string): RecordOfKind<K> | undefined {
  if (!store.clone) return undefined;
  for (const shelf of SHELVES[kind]) {
    const record = readJson<RecordOfKind<K>>(fileOf(store, shelf, id));
    if (record) return record;
  }
  return undefined;
}

/** Takes time in proportion to the ledger, so no hook calls it except for acks, which are few. */
export function listRecords<K extends Kind>(store: Store, kind: K): RecordOfKind<K>[] {
  const records = SHELVES[kind].toReversed().flatMap((shelf) => readShelf<K>(store, shelf));
  return [...new Map(records.map((record) => [record.id, record])).values()];
}

export function allRecords(store: Store): LocalRecord[] {
  return [...listRecords(store, 'marker'), ...listRecords(store, 'session'), ...listRecords(store, 'ack')];
}

/** Open sessions, and closed ones whose processes may still be running. */
export function currentSessions(store: Store): Session[] {
  return readShelf<'session'>(store, SHELVES.session[0]);
}

/** Markers that have findings or are stale. */
export function unsettledMarkers(store: Store): Marker[] {
  return readShelf<'marker'>(store, SHELVES.marker[0]);
}

export function markersWithFindings(store: Store): Marker[] {
  return unsettledMarkers(store).filter(({ findings }) => findings.length > 0);
}

/** Written before it leaves its old shelf: a crash in between leaves it unsettled, never missing. */
export function shelve(store: Store, record: LocalRecord): void {
  const shelves = SHELVES[record.kind];
  const home = (isSettled(record) && shelves[1]) || shelves[0];
  replaceFile(fileOf(store, home, record.id), JSON.stringify(record));
  for (const shelf of shelves) if (shelf !== home) removeFile(fileOf(store, shelf, record.id));
}

export function unshelve(store: Store, kind: Kind, id: string): void {
  for (const shelf of SHELVES[kind]) removeFile(fileOf(store, shelf, id));
}
