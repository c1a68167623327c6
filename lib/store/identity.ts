import { existsSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isLinked, isVisible, linkedWorktree, linkedWorktrees, type Repo, repoAt } from '../git/repo.ts';
import { readJson, replaceFile } from '../host/files.ts';
import { randomId } from '../host/hash.ts';
import { withLock } from '../host/lock.ts';
import { platform } from '../host/processes.ts';
import { privateDir, stateDir } from './layout.ts';
import type { Worktree } from './schemas.ts';

// Ids lie beside the private directory and not in it, so that a clone which loses it still knows its own records.

interface CloneFile {
  id: string;
  inode: string;
  path: string;
  machine: string;
  contained: boolean;
}

const cloneFile = (commonDir: string): string => join(commonDir, 'gate-clone');
const worktreeFile = (gitDir: string): string => join(gitDir, 'gate-worktree');
const inodeOf = (path: string): string => String(statSync(path, { bigint: true }).ino);

function exclusively<T>(commonDir: string, work: () => T): Promise<T> {
  return withLock(privateDir(commonDir, 'identity.lock'), async () => work());
}

/** The saved identity, unless this directory is a copy of the one that it was made for. */
function savedClone(commonDir: string): CloneFile | undefined {
  const saved = readJson<CloneFile>(cloneFile(commonDir));
  if (!saved || saved.inode === inodeOf(commonDir)) return saved;
  // A backup comes back on the machine that it was taken from, and an image starts on another.
  const isOriginal = saved.path === commonDir ? saved.machine === platform.space().machine : !existsSync(saved.path);
  return isOriginal ? saved : undefined;
}

/** The machine on which the clone got its id, unless that happened in a container. */
export function homeHost(commonDir: string): string | undefined {
  const saved = savedClone(commonDir);
  return saved?.contained ? undefined : saved?.machine;
}

export function knownCloneId(commonDir: string): string | undefined {
  return savedClone(commonDir)?.id;
}

/** Gives the clone a new id. Records that it holds privately move to that id when the ledger is next repaired. */
export function saveCloneId(commonDir: string, id = randomId()): string {
  const home = { machine: platform.space().machine, contained: platform.isContained() };
  replaceFile(cloneFile(commonDir), JSON.stringify({ id, inode: inodeOf(commonDir), path: commonDir, ...home }));
  return id;
}

export async function cloneId(commonDir: string): Promise<string> {
  const saved = savedClone(commonDir);
  if (saved?.path === commonDir && saved.inode === inodeOf(commonDir)) return saved.id;
  return exclusively(commonDir, () => {
    const id = knownCloneId(commonDir);
    // What a copy holds of sessions and worktrees is about the original.
    if (!id) rmSync(stateDir(commonDir), { recursive: true, force: true });
    return saveCloneId(commonDir, id);
  });
}

export function knownWorktreeId({ gitDir }: Pick<Repo, 'gitDir'>): string | undefined {
  return readJson<string>(worktreeFile(gitDir));
}

function placeWithId(repo: Repo, id: string): Worktree {
  return { id, root: repo.root, name: isLinked(repo) ? basename(repo.gitDir) : undefined };
}

/** Without `create`, a worktree that has no id yet gets one that is not saved. */
export async function worktreeOf(repo: Repo, create: boolean): Promise<Worktree> {
  const known = knownWorktreeId(repo);
  if (known || !create) return placeWithId(repo, known ?? randomId());
  return exclusively(repo.commonDir, () => {
    const id = knownWorktreeId(repo) ?? randomId();
    replaceFile(worktreeFile(repo.gitDir), JSON.stringify(id));
    return placeWithId(repo, id);
  });
}

/** The places of all worktrees that have an id. */
export function knownWorktrees(commonDir: string): Map<string, Worktree> {
  const main: Repo = { root: dirname(commonDir), gitDir: commonDir, commonDir };
  return new Map(
    [main, ...linkedWorktrees(commonDir)].flatMap((repo) => {
      const id = knownWorktreeId(repo);
      return id ? [[id, placeWithId(repo, id)] as const] : [];
    }),
  );
}

/** The worktree behind a place, wherever it has been moved. `hidden` is one that git has on record but is not there. */
export function locate(commonDir: string, worktree: Worktree): Repo | 'removed' | 'hidden' {
  if (worktree.name === undefined) {
    if (knownWorktreeId({ gitDir: commonDir }) !== worktree.id) return 'removed';
    return [worktree.root, dirname(commonDir)].map(repoAt).find((repo) => repo?.gitDir === commonDir) ?? 'hidden';
  }
  const repo = linkedWorktree(commonDir, worktree.name);
  if (!repo || knownWorktreeId(repo) !== worktree.id) return 'removed';
  return isVisible(repo) ? repo : 'hidden';
}
