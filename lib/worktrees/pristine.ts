import { lstatSync, readdirSync } from 'node:fs';
import { type Index, readUnstagedIndex } from '../git/index-file.ts';
import type { Repo } from '../git/repo.ts';
import { isBlob } from '../git/tracked.ts';
import { ifPresent } from '../host/files.ts';
import { childOf, parentOf, type RawPath, under } from '../host/tree.ts';
import type { Inventory } from './inventory.ts';

/** Parents come before their children. */
function directoriesOf({ entries }: Index): Set<RawPath> {
  const directories = new Set(['']);
  const add = (directory: RawPath): void => {
    if (directories.has(directory)) return;
    add(parentOf(directory));
    directories.add(directory);
  };
  for (const path of entries.keys()) add(parentOf(path));
  return directories;
}

export interface Pristine {
  index: Index;
  /** Absent if the worktree also holds something that git does not track. */
  inventory?: Inventory;
}

function compare(root: string, index: Index, deadline: number): Pristine | undefined {
  const found: Inventory = { directories: [], unchanged: [], cached: [], unique: [], submodules: [], editedAt: 0 };
  const directories = directoriesOf(index);
  let hasOthers = false;
  for (const directory of directories) {
    const own = lstatSync(under(root, directory));
    const isMounted = own.dev !== (found.directories[0]?.stats ?? own).dev;
    if (!own.isDirectory() || isMounted || Date.now() > deadline) return undefined;
    found.directories.push({ path: directory, stats: own });
    for (const name of readdirSync(under(root, directory), 'latin1')) {
      const path = childOf(directory, name);
      const tracked = index.entries.get(path);
      if (!tracked) {
        hasOthers ||= path !== '.git' && !directories.has(path);
        continue;
      }
      const stats = lstatSync(under(root, path));
      if (!tracked.describes(stats)) return undefined;
      // An edit in the same tick of the clock as the index would have left the file's times as they were.
      const isRacy = stats.ctimeMs >= index.writtenAt;
      if (isRacy && !(stats.isFile() && isBlob(under(root, path), stats.size, tracked.blob))) return undefined;
      if (stats.isFile()) found.unchanged.push({ path, stats, tracked });
      else found.unique.push({ path, stats });
    }
  }
  if (found.unchanged.length + found.unique.length !== index.entries.size) return undefined;
  const link = lstatSync(under(root, '.git'));
  found.unique.push({ path: '.git', stats: link });
  return { index, inventory: hasOthers ? undefined : { ...found, editedAt: link.mtimeMs } };
}

/**
 * Sees, without a process, that a worktree has the files of `tree`, untouched since git wrote its index. At the first
 * sign of a change it gives up, and git has to be asked.
 */
export function readPristine({ root, gitDir }: Repo, tree: string, deadline: number): Pristine | undefined {
  const index = readUnstagedIndex(gitDir, tree);
  return index && ifPresent(() => compare(root, index, deadline));
}
