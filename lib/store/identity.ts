import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import * as v from 'valibot';
import { isLinked, isVisible, linkedWorktree, linkedWorktrees, type Repo, repoAt } from '../git/repo.ts';
import { ifPresent, readText } from '../host/files.ts';
import { randomId } from '../host/hash.ts';
import { platform } from '../host/processes.ts';
import { type Disk, parseChecked } from './disk.ts';
import { pathOf, storeDir } from './layout.ts';
import { currentSessions, type Store, unsettledMarkers } from './records.ts';
import { CloneId, LedgerState, type Worktree } from './schemas.ts';

// The random ids of the clone and of its worktrees, which follow them when they are moved and not when they are copied.

const inodeOf = (path: string): string => String(statSync(path, { bigint: true }).ino);

const savedClone = (commonDir: string): CloneId | undefined =>
  parseChecked(CloneId, readText(pathOf(commonDir, 'cloneId')));

function isCopy(commonDir: string, saved: CloneId): boolean {
  if (saved.inode === inodeOf(commonDir)) return false;
  // A backup comes back on the machine that it was taken from, and a disk image starts on another.
  if (saved.path === commonDir) return saved.machine !== platform.space().machine;
  // A clone that was moved may have left a link at its old path.
  return existsSync(saved.path) && realpathSync.native(saved.path) !== commonDir;
}

/** The machine on which the clone got its id, unless that happened in a container. */
export function homeHost(commonDir: string): string | undefined {
  const saved = savedClone(commonDir);
  return !saved || saved.contained || isCopy(commonDir, saved) ? undefined : saved.machine;
}

/** With no `id`, gives the clone a new one. Its records move to that id when the store is next reconciled. */
export function saveCloneId({ commonDir, disk }: Pick<Store, 'commonDir' | 'disk'>, id = randomId()): string {
  const { machine } = platform.space();
  const saved: CloneId = { id, inode: inodeOf(commonDir), path: commonDir, machine, contained: platform.isContained() };
  disk.write(pathOf(commonDir, 'cloneId'), JSON.stringify(saved));
  return id;
}

export async function cloneId(commonDir: string, disk: Disk): Promise<string> {
  const known = savedClone(commonDir);
  if (known?.path === commonDir && known.inode === inodeOf(commonDir)) return known.id;
  return disk.lock(pathOf(commonDir, 'lock', 'identity'), async () => {
    const saved = savedClone(commonDir);
    if (saved && isCopy(commonDir, saved)) {
      // These records are about the original. They are set aside and not deleted, in case this is no copy after all.
      ifPresent(() => disk.removeDirectory(storeDir(commonDir), `${storeDir(commonDir)}-of-${saved.id}`));
      return saveCloneId({ commonDir, disk });
    }
    const id = saved?.id ?? parseChecked(LedgerState, disk.read(pathOf(commonDir, 'ledgerState')))?.clone;
    return saveCloneId({ commonDir, disk }, id);
  });
}

export function knownWorktreeId({ gitDir }: Pick<Repo, 'gitDir'>): string | undefined {
  return parseChecked(v.string(), readText(pathOf(gitDir, 'worktreeId')));
}

/** When git made a linked worktree: it writes this file once. The main worktree is as old as the clone. */
export function birthOf({ gitDir }: Pick<Repo, 'gitDir'>): number {
  return statSync(`${gitDir}/commondir`, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function describe(repo: Repo, id: string): Worktree {
  return { id, root: repo.root, name: isLinked(repo) ? basename(repo.gitDir) : undefined, born: birthOf(repo) };
}

/** Where a worktree has lost its id, its name and the time of its birth still tell it from any other. */
function isSame(worktree: Worktree, repo: Repo): boolean {
  const id = knownWorktreeId(repo);
  if (id) return id === worktree.id;
  const { name, born } = describe(repo, '');
  return name === worktree.name && born === worktree.born;
}

/** Gives the worktree an id if it has none. */
export async function worktreeOf(store: Store, repo: Repo): Promise<Worktree> {
  const file = pathOf(repo.gitDir, 'worktreeId');
  const saved = (): string | undefined => parseChecked(v.string(), store.disk.read(file));
  const assign = async (): Promise<string> => {
    const named = [...currentSessions(store), ...unsettledMarkers(store)].find(({ worktree }) =>
      isSame(worktree, repo),
    );
    const id = saved() ?? named?.worktree.id ?? randomId();
    store.disk.write(file, JSON.stringify(id));
    return id;
  };
  return describe(repo, saved() ?? (await store.disk.lock(pathOf(store.commonDir, 'lock', 'identity'), assign)));
}

/** All worktrees that have an id, by that id. */
export function knownWorktrees(commonDir: string): Map<string, Worktree> {
  const main: Repo = { root: dirname(commonDir), gitDir: commonDir, commonDir };
  return new Map(
    [main, ...linkedWorktrees(commonDir)].flatMap((repo) => {
      const id = knownWorktreeId(repo);
      return id ? [[id, describe(repo, id)] as const] : [];
    }),
  );
}

/** Finds a worktree wherever it has been moved. `hidden` is one that git has on record but that is not there. */
export function locate(commonDir: string, worktree: Worktree): Repo | 'removed' | 'hidden' {
  if (worktree.name === undefined) {
    if (!isSame(worktree, { root: worktree.root, gitDir: commonDir, commonDir })) return 'removed';
    return [worktree.root, dirname(commonDir)].map(repoAt).find((repo) => repo?.gitDir === commonDir) ?? 'hidden';
  }
  const repo = linkedWorktree(commonDir, worktree.name);
  if (!repo || !isSame(worktree, repo)) return 'removed';
  return isVisible(repo) ? repo : 'hidden';
}
