import { chmodSync, mkdirSync, renameSync, type Stats, utimesSync, writeFileSync } from 'node:fs';
import { rmdir, unlink } from 'node:fs/promises';
import type { Repo } from '../git/repo.ts';
import { isBlob, sharedObjectSizes, withBytes } from '../git/tracked.ts';
import { mapLimited, turnstile } from '../host/async.ts';
import { codeOf, isMissing, isReadOnly } from '../host/errors.ts';
import { removeFile } from '../host/files.ts';
import { type Entry, openUp, parentOf, type RawPath, statOf, under } from '../host/tree.ts';
import type { Inventory } from '../worktrees/inventory.ts';

// A rescue starts as the whole worktree. What is listed here is then taken out, so whatever is not listed is kept.

interface Listed {
  path: RawPath;
  /** Changes if the file does. */
  stamp: string;
}

/** The files that git holds byte for byte, and the directories, with what git does not record of them. */
export interface Spare {
  files: (Listed & { blob: string; size: number; mode: number; modified: number })[];
  directories: { path: RawPath; mode: number }[];
}

export interface Caches {
  files: Listed[];
  directories: RawPath[];
}

/** Unlinking a hard link changes the ctime of its twins, so theirs is no sign of an edit. */
const stampOf = ({ size, mtimeMs, ctimeMs, nlink }: Stats, linked = nlink > 1): string =>
  `${size} ${mtimeMs} ${linked ? 'linked' : ctimeMs}`;

export async function listSpare({ root, commonDir }: Repo, { unchanged, directories }: Inventory): Promise<Spare> {
  const sizes = await sharedObjectSizes(
    commonDir,
    unchanged.map(({ tracked }) => tracked.blob),
  );
  const spare: Spare = { files: [], directories: directories.map(({ path, stats }) => ({ path, mode: stats.mode })) };
  for (const {
    path,
    stats,
    tracked: { blob },
  } of unchanged) {
    const { size, mode, mtimeMs, nlink } = stats;
    // A hard link stays, so that it is still one afterwards.
    if (nlink === 1 && sizes.get(blob) === size && isBlob(under(root, path), size, blob))
      spare.files.push({ path, stamp: stampOf(stats), blob, size, mode, modified: mtimeMs });
  }
  return spare;
}

export function listCaches({ cached }: Inventory): Caches {
  return {
    files: cached
      .filter(({ stats }) => !stats.isDirectory())
      .map(({ path, stats }) => ({ path, stamp: stampOf(stats) })),
    directories: cached.filter(({ stats }) => stats.isDirectory()).map(({ path }) => path),
  };
}

/** A directory that still holds something, or a file that is another user's, stays in the rescue. */
function ifAllowed(error: unknown): void {
  if (!isMissing(error) && !isReadOnly(error) && codeOf(error) !== 'ENOTEMPTY') throw error;
}

/** Makes the directories writable, and returns those that are reached through directories alone, never a link. */
function openDirectories(tree: string, paths: RawPath[], create: boolean): Set<RawPath> {
  const opened = new Set<RawPath>();
  for (const path of paths) {
    if (path && !opened.has(parentOf(path))) continue;
    if (create && !statOf(tree, path)) mkdirSync(under(tree, path));
    const stats = statOf(tree, path);
    if (!stats?.isDirectory()) continue;
    openUp(tree, { path, stats });
    opened.add(path);
  }
  return opened;
}

const pathsOf = (listed: Pick<Entry, 'path'>[]): RawPath[] => listed.map(({ path }) => path);

/** This many deletions wait for Node's threads, so that the disk stays busy while other worktrees are read. */
const FILES_AT_ONCE = 200;

/** Trees take turns, so that they finish one after another and the next removal can begin meanwhile. */
const inTurn = turnstile();

/** Deletes each listed file that has not changed since it was listed, then the directories that this empties. */
export async function takeOut(tree: string, spare: Spare, caches: Caches): Promise<void> {
  const directories = openDirectories(tree, [...pathsOf(spare.directories), ...caches.directories], false);
  const remove = async ({ path, stamp }: Listed): Promise<void> => {
    const stats = directories.has(parentOf(path)) ? statOf(tree, path) : undefined;
    if (stats && stampOf(stats, stamp.endsWith('linked')) === stamp) await unlink(under(tree, path)).catch(ifAllowed);
  };
  await inTurn(() => mapLimited([...spare.files, ...caches.files], FILES_AT_ONCE, remove));
  for (const path of [...directories].reverse()) if (path) await rmdir(under(tree, path)).catch(ifAllowed);
}

/** Undoes `takeOut`, but for the caches. */
export async function putBack(commonDir: string, tree: string, spare: Spare): Promise<void> {
  const directories = openDirectories(tree, pathsOf(spare.directories), true);
  const missing = spare.files.filter(({ path }) => directories.has(parentOf(path)) && !statOf(tree, path));
  // A file appears whole, or a second attempt would take a part of it for a late edit.
  const draft = `${tree}.draft`;
  removeFile(draft);
  for await (const [{ path, mode, modified }, bytes] of withBytes(commonDir, missing)) {
    writeFileSync(draft, bytes, { mode: 0o600 });
    chmodSync(draft, mode);
    utimesSync(draft, modified / 1000, modified / 1000);
    renameSync(draft, under(tree, path));
  }
  for (const { path, mode } of spare.directories.toReversed())
    if (directories.has(path) && statOf(tree, path)?.mode !== mode) chmodSync(under(tree, path), mode);
}
