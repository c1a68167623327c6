import { lacksObjects } from '../git/partial.ts';
import { FETCHED_LEDGERS, LEDGER_REF, type Refs } from '../git/refs.ts';
import { messageOf } from '../host/errors.ts';
import { readJson, replaceFile } from '../host/files.ts';
import { changedNotes, noteIdAt } from '../ledger/notes.ts';
import { branchNamer } from '../ledger/pushed-branch.ts';
import { FORMAT_VERSION, type LedgerRecord, type Unreadable } from '../ledger/records.ts';
import { logError } from './error-log.ts';
import { stateDir } from './layout.ts';
import { lastWritten } from './ledger-state.ts';
import type { Store } from './records.ts';

/** `debt` is what hooks need, and stays small as the ledger grows: markers with findings, and acks. */
export type Selection = 'debt' | 'all';

export interface UnreadableNote {
  ref: string;
  /** The object that the note hangs on. */
  id: string;
  why: Unreadable;
}

export interface Others {
  records: LedgerRecord[];
  unreadable: UnreadableNote[];
  /** Why a whole ledger could not be read. */
  failures: string[];
}

interface Source {
  ref: string;
  commit: string;
  /** Changes whenever others' notes may have. */
  version: string;
}

/** What one ledger holds that is not this clone's, by path. */
interface Extract {
  format: number;
  commit: string;
  version: string;
  clones: string[];
  notes: Record<string, LedgerRecord | Unreadable>;
}

export function fetchedLedgerRef(remote: string): string {
  return `${FETCHED_LEDGERS}/${remote}/gate`;
}

const isFetchedLedger = (ref: string): boolean => ref.startsWith(`${FETCHED_LEDGERS}/`) && ref.endsWith('/gate');

/** The commits of the local ledger and of every fetched one. */
export function ledgerTips({ tips }: Refs): string[] {
  return [...tips].flatMap(([ref, commit]) => (ref === LEDGER_REF || isFetchedLedger(ref) ? commit : []));
}

/** Most trusted first: the ledger of `gate.remote`, other fetched ones, and whatever was fetched into the local ref. */
function sources(store: Store, refs: Refs, remote: string): Source[] {
  const fetched = [...refs.tips]
    .filter(([ref]) => isFetchedLedger(ref))
    .sort(([a], [b]) => Number(b === fetchedLedgerRef(remote)) - Number(a === fetchedLedgerRef(remote)))
    .map(([ref, commit]) => ({ ref, commit, version: commit }));
  const commit = refs.tips.get(LEDGER_REF);
  const written = lastWritten(store);
  // This clone's own writes move the local ref without touching its guests.
  const version = written && (written.commit === commit || store.mode !== 'read') ? written.guests : commit;
  return commit && version ? [...fetched, { ref: LEDGER_REF, commit, version }] : fetched;
}

function isSelected(content: LedgerRecord | Unreadable, selection: Selection): boolean {
  if (selection === 'all') return true;
  return (
    typeof content !== 'string' &&
    (content.kind === 'ack' || (content.kind === 'marker' && content.findings.length > 0))
  );
}

async function extend(store: Store, source: Source, selection: Selection, from?: Extract): Promise<Extract> {
  const { notes, deleted } = await changedNotes(store.commonDir, from?.commit, source.commit);
  // A blob that is not here reads like one that is too large, and must not be cached as that.
  if (notes.some(({ content }) => content === 'oversized') && (await lacksObjects(store.commonDir, source.commit)))
    throw new Error('this clone lacks some of its notes, which `git gate sync` fetches');
  const kept = { ...from?.notes };
  const clones = new Set(from?.clones);
  for (const path of deleted) delete kept[path];
  for (const { path, content } of notes) {
    const clone = typeof content === 'string' ? undefined : content.clone;
    if (clone) clones.add(clone);
    if (clone !== store.clone && isSelected(content, selection)) kept[path] = content;
    else if (from) delete kept[path];
  }
  return {
    format: FORMAT_VERSION,
    commit: source.commit,
    version: `${store.clone} ${source.version}`,
    clones: [...clones],
    notes: kept,
  };
}

/** Cached, and brought up to date from the notes that changed. */
async function extract(store: Store, source: Source, selection: Selection): Promise<Extract> {
  const file = stateDir(store.commonDir, 'cache', `${encodeURIComponent(source.ref)}.${selection}.json`);
  const saved = readJson<Extract>(file);
  const cached = saved?.format === FORMAT_VERSION && saved.version.startsWith(`${store.clone} `) ? saved : undefined;
  if (cached?.version === `${store.clone} ${source.version}`) return cached;
  // The cached commit may have been pruned.
  const fresh =
    (cached && (await extend(store, source, selection, cached).catch(() => undefined))) ??
    (await extend(store, source, selection));
  try {
    if (store.mode !== 'read') replaceFile(file, JSON.stringify(fresh));
  } catch (error) {
    logError(store.commonDir, 'cache', error);
  }
  return fresh;
}

/** Other clones' records. For each clone, the first ledger that knows it is the truth, so what it cleared stays cleared. */
export async function readOthers(store: Store, refs: Refs, remote: string, selection: Selection): Promise<Others> {
  const others: Others = { records: [], unreadable: [], failures: [] };
  const named = branchNamer(refs, remote);
  const known = new Set<string>();
  const reported = new Set<string>();
  for (const source of sources(store, refs, remote)) {
    try {
      const { clones, notes } = await extract(store, source, selection);
      for (const [path, content] of Object.entries(notes)) {
        if (typeof content !== 'string') {
          if (!known.has(content.clone)) others.records.push(named(content));
        } else if (!reported.has(noteIdAt(path))) {
          reported.add(noteIdAt(path));
          others.unreadable.push({ ref: source.ref, id: noteIdAt(path), why: content });
        }
      }
      for (const clone of clones) known.add(clone);
    } catch (error) {
      others.failures.push(`${source.ref} cannot be read: ${messageOf(error)}`);
      if (store.mode === 'hook') logError(store.commonDir, source.ref, error);
    }
  }
  return others;
}
