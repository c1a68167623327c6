import { readFileSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { isScaffolding } from '../evidence/whose-file.ts';
import type { Index } from '../git/index-file.ts';
import { operationIn } from '../git/operation.ts';
import { type Repo, repoAt } from '../git/repo.ts';
import { type Change, readStatus } from '../git/status.ts';
import { type Submodule, submoduleWithWork } from '../git/submodules.ts';
import { type Tracked, trackedFiles, untrackedFiles } from '../git/tracked.ts';
import { breathe } from '../host/async.ts';
import { isWithin, nearestStats } from '../host/files.ts';
import { counted, quoted } from '../host/text.ts';
import { childOf, type Entry, parentOf, type RawPath, readable, statOf, under, walk } from '../host/tree.ts';
import { handMade, isCache } from './caches.ts';
import { readPristine } from './pristine.ts';

/** All that a linked worktree holds, sorted by where else it can be had. */
export interface Inventory {
  /** Outside caches. */
  directories: Entry[];
  /** Files that git takes for unchanged. A filter can hide a difference, so only their bytes prove it. */
  unchanged: (Entry & { tracked: Tracked })[];
  /** Caches, with their directories. */
  cached: Entry[];
  /** The rest: ignored, untracked and changed files, links, fifos, and the files of submodules. */
  unique: Entry[];
  submodules: Submodule[];
  /** The time of the last edit outside a cache. */
  editedAt: number;
  uncommitted?: string;
  /** Why what it holds rules out removing it. */
  hold?: string;
  /** The deadline passed, and not all of it was seen. */
  partial?: boolean;
}

const ENTRIES_PER_BREATH = 1000;

/** A file system may spell a name in another case or Unicode form than the index does. */
const folded = (path: string): string => path.normalize().toLowerCase();

function foldedParents(paths: string[]): Set<string> {
  const parents = new Set<string>();
  for (const path of paths)
    for (let at = posix.dirname(folded(path)); at !== '.' && !parents.has(at); at = posix.dirname(at)) parents.add(at);
  return parents;
}

/** The directory that this entry makes a repository: as its `.git`, or as the `HEAD` of a bare one. */
function repositoryMarkedBy(root: string, { path, stats }: Entry): RawPath | undefined {
  if (!/\/\.git$|(^|\/)HEAD$/.test(path)) return undefined;
  const directory = parentOf(path);
  const has = (name: string): boolean => statOf(root, childOf(directory, name))?.isDirectory() ?? false;
  if (path.endsWith('HEAD')) return has('objects') && has('refs') ? directory : undefined;
  // uv leaves an empty `.git` in its cache.
  return !stats.isFile() || readFileSync(under(root, path), 'latin1').startsWith('gitdir:') ? directory : undefined;
}

/** The same with nothing disposable in it, so that a rescue gives every byte back. */
export function keepingCaches(found: Inventory): Inventory {
  const isDirectory = ({ stats }: Entry): boolean => stats.isDirectory();
  return {
    ...found,
    directories: [...found.directories, ...found.cached.filter(isDirectory)],
    unique: [...found.unique, ...found.cached.filter((entry) => !isDirectory(entry))],
    cached: [],
  };
}

/** `tree` is that of the commit that is checked out. Throws if any part cannot be read. */
export async function takeInventory(worktree: Repo, tree?: string, deadline = Infinity): Promise<Inventory> {
  const [operation, busySubmodule] = await Promise.all([operationIn(worktree), submoduleWithWork(worktree)]);
  const pristine = tree ? readPristine(worktree, tree, deadline) : undefined;
  const found = pristine?.inventory ?? (await sortFiles(worktree, await askGit(worktree, pristine?.index), deadline));
  if (busySubmodule) found.hold = `a submodule has work that exists only here: ${quoted(busySubmodule)}`;
  if (operation) found.uncommitted = `a half-done ${operation}`;
  return found;
}

interface GitView {
  changes: Change[];
  tracked: Map<RawPath, Tracked>;
}

/** `untouched` is the index, if every tracked file is known to match it. */
async function askGit(worktree: Repo, untouched?: Index): Promise<GitView> {
  if (untouched) return { changes: await untrackedFiles(worktree), tracked: untouched.entries };
  const [{ changes }, tracked] = await Promise.all([readStatus(worktree), trackedFiles(worktree)]);
  return { changes, tracked };
}

async function sortFiles(worktree: Repo, { changes, tracked }: GitView, deadline: number): Promise<Inventory> {
  const { root, gitDir } = worktree;
  const changed = new Set(changes.map(({ path }) => path));
  const found: Inventory = { directories: [], unchanged: [], cached: [], unique: [], submodules: [], editedAt: 0 };
  const hold = (reason: string, path: string): void => {
    found.hold ??= `${reason}: ${quoted(path)}`;
  };
  for (const path of changed) found.editedAt = Math.max(found.editedAt, nearestStats(join(root, path)).mtimeMs);

  const gitlinks = [...tracked].flatMap(([path, { isSubmodule }]) => (isSubmodule ? path : []));
  const inSubmodule = (path: RawPath): boolean => gitlinks.some((gitlink) => isWithin(path, gitlink));
  const device = statOf(root, '')?.dev;
  const isMounted = ({ stats }: Entry): boolean => stats.isDirectory() && stats.dev !== device;

  let seen = 0;
  async function visit(from: RawPath, enters: (entry: Entry) => boolean, sort: (entry: Entry) => void): Promise<void> {
    for (const entry of walk(root, from, (directory) => !isMounted(directory) && enters(directory))) {
      if (++seen % ENTRIES_PER_BREATH === 0) {
        await breathe();
        found.partial = Date.now() > deadline;
      }
      if (found.partial) return;
      if (isMounted(entry)) hold('a file system is mounted in it', readable(entry.path));
      const nested = tracked.has(entry.path) ? undefined : repositoryMarkedBy(root, entry);
      if (nested !== undefined) noteRepository(nested);
      sort(entry);
    }
  }

  function noteRepository(directory: RawPath): void {
    const path = readable(directory);
    const nested = inSubmodule(directory) ? repoAt(join(root, path)) : undefined;
    if (!nested || !isWithin(nested.gitDir, join(gitDir, 'modules'))) hold('it holds another repository', path);
    else if (changed.has(path)) hold('a submodule has uncommitted work', path);
    else found.submodules.push({ path, gitDir: relative(gitDir, nested.gitDir) });
  }

  // A cache that git tracks any part of, or does not ignore, is a directory like any other.
  const knownToGit = foldedParents([...changed, ...[...tracked.keys()].map(readable)]);
  const caches = new Set<RawPath>();
  const uncommitted = changes.filter((change) => !isScaffolding(worktree, change)).length;
  await visit(
    '',
    ({ path }) => !caches.has(path),
    (entry) => {
      const { path, stats } = entry;
      if (stats.isDirectory()) {
        const isDisposable =
          path && !knownToGit.has(folded(readable(path))) && !inSubmodule(path) && isCache(root, path);
        if (isDisposable) caches.add(path);
        else found.directories.push(entry);
        return;
      }
      const file = changed.has(readable(path)) ? undefined : tracked.get(path);
      if (file && stats.isFile()) found.unchanged.push({ ...entry, tracked: file });
      else found.unique.push(entry);
      if (!file) found.editedAt = Math.max(found.editedAt, stats.mtimeMs);
    },
  );
  // Last, so that a deadline cuts short the part that says least.
  for (const cache of caches) {
    const entries: Entry[] = [];
    await visit(
      cache,
      () => true,
      (entry) => entries.push(entry),
    );
    const kept = handMade(
      cache,
      entries.filter(({ stats }) => !stats.isDirectory()),
    );
    for (const entry of entries) found[kept.has(entry) ? 'unique' : 'cached'].push(entry);
  }
  if (uncommitted > 0) found.uncommitted = counted(uncommitted, 'uncommitted file');
  return found;
}
