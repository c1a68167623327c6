import type { TreeEdit } from '../git/objects.ts';
import { LEDGER_REF } from '../git/refs.ts';
import { buildSnapshot } from '../git/snapshot.ts';
import { swapRef } from '../git/swap-ref.ts';
import { attempt } from '../host/errors.ts';
import { parseChecked } from './disk.ts';
import { pathOf } from './layout.ts';
import type { Store } from './records.ts';
import { LedgerState } from './schemas.ts';

/** A rebuild can list thousands of records for a moment, and every hook would go on reading the blanks. */
const MAX_PADDING = 4096;

const fileOf = (store: Store): string => pathOf(store.commonDir, 'ledgerState');

export function readLedgerState(store: Store): LedgerState | undefined {
  const state = parseChecked(LedgerState, store.disk.read(fileOf(store)));
  return state?.clone === store.clone ? state : undefined;
}

/** It is written in place, padded to cover the old text. A reader who sees half of it waits for the lock. */
export function saveLedgerState(store: Store, state: LedgerState): void {
  const [text, length] = [JSON.stringify(state), store.disk.read(fileOf(store))?.length ?? 0];
  store.disk.overwrite(fileOf(store), text.padEnd(length));
  if (length > text.length + MAX_PADDING) attempt(() => store.disk.write(fileOf(store), text));
}

/**
 * Applies `edits` and moves the ref by compare-and-swap. The commit has no parent: the local ledger is a snapshot, so
 * a dropped record is gone and `git log --all` has one line for it.
 */
export async function writeNotes(store: Store, state: LedgerState, edits: TreeEdit[]): Promise<void> {
  if (edits.length === 0 || store.readOnly) return saveLedgerState(store, { ...state, writing: undefined });
  const snapshot = await buildSnapshot(store.commonDir, state.format, state.tree, edits);
  await swapRef(store.commonDir, LEDGER_REF, snapshot.commit, state.commit);
  saveLedgerState(store, { ...state, ...snapshot, writing: undefined });
}
