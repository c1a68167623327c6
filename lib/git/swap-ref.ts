import { renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sleep } from '../host/async.ts';
import { createFile, ifPresent, readText, removeFile } from '../host/files.ts';
import { SECOND } from '../host/units.ts';
import { git, NO_HOOKS } from './run.ts';

/** Git holds a ref's lock for about a millisecond. */
const ABANDONED_AFTER = 2 * SECOND;

/**
 * Does for a ref that has a file of its own what git would, under git's own lock, and spares each hook a process. False
 * if it has not moved the ref: then it is packed, locked or elsewhere, or the repository has a reftable.
 */
function swapLoose(commonDir: string, ref: string, next: string, expected: string): boolean {
  const [file, lock] = [join(commonDir, ref), join(commonDir, `${ref}.lock`)];
  const isAsExpected = (): boolean => readText(file) === `${expected}\n`;
  if (!isAsExpected() || !createFile(lock, `${next}\n`)) return false;
  const isSwapped = isAsExpected();
  if (isSwapped) renameSync(lock, file);
  else removeFile(lock);
  return isSwapped;
}

/** Moves `ref` to `next` only if it is still at `expected`, or with none if it is still absent. */
export async function swapRef(commonDir: string, ref: string, next: string, expected = ''): Promise<void> {
  if (swapLoose(commonDir, ref, next, expected)) return;
  await git({ commonDir }, ['update-ref', '--no-deref', '-m', 'git gate', ref, next, expected], {
    config: [NO_HOOKS],
    shielded: true,
    blocking: true,
  });
}

/**
 * Removes the lock that a killed `swapRef` left. Reftable has one lock for all refs, so it is touched only when the
 * caller knows that its last write was cut short.
 */
export async function clearAbandonedLock(commonDir: string, ref: string, interrupted: boolean): Promise<void> {
  for (const name of [`${ref}.lock`, ...(interrupted ? ['reftable/tables.list.lock'] : [])]) {
    const path = join(commonDir, name);
    const seen = ifPresent(() => statSync(path));
    if (!seen) continue;
    await sleep(Math.min(ABANDONED_AFTER, Math.max(0, seen.mtimeMs + ABANDONED_AFTER - Date.now())));
    if (ifPresent(() => statSync(path))?.ctimeMs === seen.ctimeMs) removeFile(path);
  }
}
