import { existsSync, statSync } from 'node:fs';
import { buildCommit, type ObjectFormat, type TreeEdit } from '../git/objects.ts';
import { LEDGER_REF } from '../git/refs.ts';
import { swapRef } from '../git/swap-ref.ts';
import { ifPresent, overwrite, readJson, removeFile, writeText } from '../host/files.ts';
import { stateDir } from './layout.ts';
import type { Store } from './records.ts';

/** The ledger as this clone last left it. If the ref is anywhere else, somebody moved it. */
export interface Written {
  clone: string;
  format: ObjectFormat;
  commit?: string;
  tree?: string;
  /** The `gate.detail` that the notes were made under. */
  detail: boolean;
  /** The commit that brought notes that are not this clone's, if there are any. */
  guests?: string;
  /** Paths of this clone's keys that hold a newer format, and are left alone. */
  frozen: string[];
}

const writtenFile = (store: Store): string => stateDir(store.commonDir, 'ledger.json');
const flagFile = (store: Store): string => stateDir(store.commonDir, 'writing');

export function lastWritten(store: Store): Written | undefined {
  const written = readJson<Written>(writtenFile(store));
  return written?.clone === store.clone ? written : undefined;
}

/** Makes the next use of the ledger repair it. Needs no free disk space. */
export function forgetWritten(store: Store): void {
  removeFile(writtenFile(store));
}

/** Call before the private records get ahead of the notes. */
export function beginWrite(store: Store): void {
  writeText(flagFile(store), '');
}

export function wasInterrupted(store: Store): boolean {
  return existsSync(flagFile(store));
}

/**
 * Applies `edits` and moves the ref by compare-and-swap. The commit has no parent: the local ledger is a snapshot, so
 * a dropped record is gone and `git log --all` has one line for it.
 */
export async function finishWrite(store: Store, from: Written, edits: TreeEdit[]): Promise<void> {
  const building = edits.length > 0 ? buildCommit(store.commonDir, { tree: from.tree }, edits) : undefined;
  const [next] = await Promise.all([
    building,
    building &&
      swapRef(
        store.commonDir,
        LEDGER_REF,
        building.then(({ commit }) => commit),
        from.commit,
      ),
  ]);
  // Padded to cover what was there. A reader who catches it half written takes it for lost, and waits for the lock.
  const size = ifPresent(() => statSync(writtenFile(store)).size) ?? 0;
  overwrite(writtenFile(store), JSON.stringify({ ...from, ...next }).padEnd(size));
  removeFile(flagFile(store));
}
