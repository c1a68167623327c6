import { LEDGER_REF, REMOTE_BRANCHES, type Refs } from '../git/refs.ts';
import { messageOf } from '../host/errors.ts';
import { type Note, noteIdAt } from '../ledger/notes.ts';
import { branchNamer } from '../ledger/pushed-branch.ts';
import type { LedgerRecord, Unreadable } from '../ledger/records.ts';
import { logError } from './error-log.ts';
import { extractNotes } from './extract-notes.ts';
import { fetchedLedgerRefs, fetchedLedgers } from './fetched-ledgers.ts';
import { readLedgerState } from './ledger-state.ts';
import type { Store } from './records.ts';

/**
 * `debt` is what every hook needs, and stays small as the ledger grows: markers with findings, and acks. `acks` is
 * those alone, and `declared` is the sessions that have a declaration.
 */
export type Selection = 'acks' | 'debt' | 'declared' | 'all';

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

/** The commits of the local ledger and of every fetched one. */
export function ledgerTips({ tips }: Refs): string[] {
  return [...fetchedLedgerRefs(tips), LEDGER_REF].flatMap((ref) => tips.get(ref) ?? []);
}

/** Most trusted first: the ledger of `gate.remote`, other fetched ones, and whatever was fetched into the local ref. */
async function sources(store: Store, refs: Refs, remote: string): Promise<Source[]> {
  const fetched = (await fetchedLedgers(store, refs, remote)).map((ref) => {
    const commit = refs.tips.get(ref) ?? '';
    return { ref, commit, version: commit };
  });
  const commit = refs.tips.get(LEDGER_REF);
  const state = readLedgerState(store);
  // This clone's own writes move the local ref without touching its guests.
  const version = state ? state.guests : commit;
  return commit && version ? [...fetched, { ref: LEDGER_REF, commit, version }] : fetched;
}

function isSelected(content: LedgerRecord | Unreadable, selection: Selection): boolean {
  if (selection === 'all') return true;
  if (typeof content === 'string') return false;
  if (selection === 'declared') return content.kind === 'session' && content.proposal !== undefined;
  return content.kind === 'ack' || (selection === 'debt' && content.kind === 'marker' && content.findings.length > 0);
}

/** Everything that `readOthers` depends on, for the key of a cache. */
export async function othersVersion(store: Store, refs: Refs, remote: string): Promise<string> {
  const ledgers = (await sources(store, refs, remote)).map(({ ref, version }) => [ref, version]);
  const branches = refs.tips.entries(REMOTE_BRANCHES);
  return JSON.stringify([
    store.clone,
    remote,
    ledgers,
    branches,
    refs.tips.targetOf(`${REMOTE_BRANCHES}${remote}/HEAD`),
  ]);
}

/** Other clones' records. For each clone, the first ledger that knows it is the truth, so what it cleared stays cleared. */
export async function readOthers(store: Store, refs: Refs, remote: string, selection: Selection): Promise<Others> {
  const others: Others = { records: [], unreadable: [], failures: [] };
  const named = branchNamer(refs, remote);
  const pick = ({ content }: Note): LedgerRecord | Unreadable | undefined =>
    (typeof content === 'string' || content.clone !== store.clone) && isSelected(content, selection)
      ? content
      : undefined;
  const known = new Set<string>();
  const reported = new Set<string>();
  for (const source of await sources(store, refs, remote)) {
    try {
      const { clones, notes } = await extractNotes(store, `${source.ref} ${selection}`, source, pick);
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
      if (!store.readOnly) logError(store.commonDir, source.ref, error);
    }
  }
  return others;
}
