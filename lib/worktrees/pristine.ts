import type { Stats } from 'node:fs';
import { type Index, type IndexEntry, readUnstagedIndex } from '../git/index-file.ts';
import type { Repo } from '../git/repo.ts';
import { isBlob } from '../git/tracked.ts';
import { parentOf, type RawPath, under, walk } from '../host/tree.ts';
import type { Inventory } from './inventory.ts';

/** Node's times are fractions of a millisecond, which cannot hold every nanosecond. */
const isSameTime = (a: number, b: number): boolean => Math.abs(a - b) < 0.001;

/** Git keeps a file's kind and whether its owner may run it. */
const MODE_KEPT = 0o170100;

function isAsIndexed(stats: Stats, { mode, size, changed, modified }: IndexEntry): boolean {
  const isSameMode = (stats.mode & MODE_KEPT) === (stats.isSymbolicLink() ? mode | 0o100 : mode & MODE_KEPT);
  return isSameMode && stats.size === size && isSameTime(stats.mtimeMs, modified) && isSameTime(stats.ctimeMs, changed);
}

function directoriesOf({ entries }: Index): Set<RawPath> {
  const directories = new Set(['']);
  for (const path of entries.keys())
    for (let at = parentOf(path); !directories.has(at); at = parentOf(at)) directories.add(at);
  return directories;
}

export interface Pristine {
  index: Index;
  /** Absent if the worktree also holds something that git does not track. */
  inventory?: Inventory;
}

/**
 * Sees, without a process, that a worktree has the files of `tree`, untouched since git wrote its index. At the first
 * sign of a change it gives up, and git has to be asked.
 */
export function readPristine({ root, gitDir }: Repo, tree: string, deadline: number): Pristine | undefined {
  const index = readUnstagedIndex(gitDir, tree);
  if (!index) return undefined;
  const directories = directoriesOf(index);
  const found: Inventory = { directories: [], unchanged: [], cached: [], unique: [], submodules: [], editedAt: 0 };
  let [seen, hasOthers] = [0, false];
  for (const entry of walk(root, '', ({ path }) => directories.has(path))) {
    const { path, stats } = entry;
    const indexed = index.entries.get(path);
    if (indexed) {
      if (!isAsIndexed(stats, indexed)) return undefined;
      // An edit in the same tick of the clock as the index would have left the file's times as they were.
      const isRacy = stats.ctimeMs >= index.writtenAt;
      if (isRacy && !(stats.isFile() && isBlob(under(root, path), stats.size, indexed.blob))) return undefined;
      if (stats.isFile()) found.unchanged.push({ path, stats, blob: indexed.blob });
      else found.unique.push(entry);
      seen++;
    } else if (stats.isDirectory() && directories.has(path)) {
      const isMounted = stats.dev !== (found.directories[0] ?? entry).stats.dev;
      if (isMounted || Date.now() > deadline) return undefined;
      found.directories.push(entry);
    } else if (path === '.git') {
      found.unique.push(entry);
      found.editedAt = stats.mtimeMs;
    } else hasOthers = true;
  }
  return seen === index.entries.size ? { index, inventory: hasOthers ? undefined : found } : undefined;
}
