import type { Stats } from 'node:fs';
import { type IndexEntry, readUnstagedIndex } from '../git/index-file.ts';
import type { Repo } from '../git/repo.ts';
import { isBlob } from '../git/tracked.ts';
import { under, walk } from '../host/tree.ts';
import type { Inventory } from './inventory.ts';

/** Node's times are fractions of a millisecond, which cannot hold every nanosecond. */
const isSameTime = (a: number, b: number): boolean => Math.abs(a - b) < 0.001;

/** Git keeps a file's kind and whether its owner may run it. */
const MODE_KEPT = 0o170100;

function isAsIndexed(stats: Stats, { mode, size, changed, modified }: IndexEntry): boolean {
  const isSameMode = (stats.mode & MODE_KEPT) === (stats.isSymbolicLink() ? mode | 0o100 : mode & MODE_KEPT);
  return isSameMode && stats.size === size && isSameTime(stats.mtimeMs, modified) && isSameTime(stats.ctimeMs, changed);
}

/**
 * The inventory of a worktree that holds the files of `tree`, untouched since git wrote its index, and nothing else.
 * That takes no process to see. At the first sign of anything else it gives up, and git has to be asked.
 */
export function pristineInventory({ root, gitDir }: Repo, tree: string, deadline: number): Inventory | undefined {
  const index = readUnstagedIndex(gitDir, tree);
  if (!index) return undefined;
  const found: Inventory = { directories: [], unchanged: [], cached: [], unique: [], submodules: [], editedAt: 0 };
  let seen = 0;
  for (const entry of walk(root)) {
    const { path, stats } = entry;
    const indexed = index.entries.get(path);
    if (stats.isDirectory()) {
      const isMounted = stats.dev !== (found.directories[0] ?? entry).stats.dev;
      if (isMounted || /(^|\/)\.git$/.test(path) || Date.now() > deadline) return undefined;
      found.directories.push(entry);
    } else if (path === '.git') {
      found.unique.push(entry);
      found.editedAt = stats.mtimeMs;
    } else {
      if (!indexed || !isAsIndexed(stats, indexed)) return undefined;
      // An edit in the same tick of the clock as the index would have left the file's times as they were.
      const isRacy = stats.ctimeMs >= index.writtenAt;
      if (isRacy && !(stats.isFile() && isBlob(under(root, path), stats.size, indexed.blob))) return undefined;
      if (stats.isFile()) found.unchanged.push({ path, stats, blob: indexed.blob });
      else found.unique.push(entry);
      seen++;
    }
  }
  return seen === index.entries.size ? found : undefined;
}
