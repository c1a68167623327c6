import { existsSync, lutimesSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { type SavedBranch, setRef } from '../git/branch.ts';
import type { Head } from '../git/checked-out.ts';
import type { Submodule } from '../git/submodules.ts';
import { flush, saveDurably } from '../host/file-bytes.ts';
import { ifPresent, listNames, readJson, readText, removeFile, replaceFile } from '../host/files.ts';
import { withLock } from '../host/lock.ts';
import { removeTree } from '../host/tree.ts';
import { HOUR, SECOND } from '../host/units.ts';
import { pathOf } from '../store/layout.ts';

/** All that is needed to put back what was swept, and the journal of taking it away and of giving it back. */
export type Rescue = WorktreeRescue | BranchRescue;

interface Journal {
  /** Names it for `restore`: the worktree's or the branch's own name, with a number if that is taken. */
  name: string;
  /** Random. It names what belongs to the rescue outside its directory. */
  id: string;
  /** Any stage but `kept` means that a sweep or a restore is under way, or was cut short. */
  stage: 'sweeping' | 'kept' | 'restoring' | 'restored';
  at: number;
  head: Head;
  /** Set if the branch is to be deleted, or was. */
  savedBranch?: SavedBranch;
  bytes?: number;
}

export interface BranchRescue extends Journal {
  root?: undefined;
}

export interface WorktreeRescue extends Journal {
  root: string;
  /** The name of its git directory under `worktrees/`. */
  gitName: string;
  /** The tree of `head`. */
  tree?: string;
  submodules: Submodule[];
  /** Where its files wait, on their own file system, when the repository is on another. */
  aside: string;
  /** Its files were gone before it was swept, so the rescue has only git's part. */
  withoutFiles?: boolean;
  /** Where it is being restored to. */
  target?: string;
}

type Part = 'rescue.json' | 'spare.json' | 'caches.json' | 'files' | 'files~' | 'git' | 'objects' | '';

/** Marks a git directory that is on its way into or out of a rescue. Git reuses their names, so those prove nothing. */
export const CLAIM = 'gate-rescue';

export function partOf(commonDir: string, { name }: Pick<Rescue, 'name'>, part: Part = ''): string {
  return join(pathOf(commonDir, 'rescue', name), part);
}

/** Keeps the commit that was checked out, and its history, from `git gc`. No uncommitted file is ever under it. */
export const pinOf = (id: Rescue['id']): string => `refs/gate/rescues/${id}`;

export const lockTextOf = ({ id }: Rescue): string =>
  `git gate is moving it (${id}); \`git gate sweep --yes\` finishes`;

export const isUnfinished = ({ stage }: Rescue): boolean => stage !== 'kept';

export function freeName(wanted: string, isTaken: (name: string) => boolean): string {
  let name = wanted;
  for (let number = 2; isTaken(name); number++) name = `${wanted}-${number}`;
  return name;
}

export function saveRescue(commonDir: string, rescue: Rescue): Promise<void> {
  return saveDurably(partOf(commonDir, rescue, 'rescue.json'), rescue);
}

/** Saves a new rescue under a free name. The name is taken at once, since other removals are under way. */
export async function startRescue<Kind extends Rescue>(commonDir: string, wanted: Kind): Promise<Kind> {
  const isTaken = (name: string): boolean => listNames(partOf(commonDir, { name })).some((part) => !part.endsWith('~'));
  const rescue = { ...wanted, name: freeName(wanted.name, isTaken) };
  const [directory, file] = [partOf(commonDir, rescue), partOf(commonDir, rescue, 'rescue.json')];
  // The worktree's own parents may have been all that kept other users out.
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  replaceFile(file, JSON.stringify(rescue));
  await Promise.all([flush(file), flush(directory)]);
  return rescue;
}

/** Oldest first. */
export function listRescues(commonDir: string): Rescue[] {
  return listNames(pathOf(commonDir, 'rescue'))
    .flatMap((name) => {
      const rescue = readJson<Rescue>(partOf(commonDir, { name }, 'rescue.json'));
      return rescue ? [{ ...rescue, name }] : [];
    })
    .sort((a, b) => a.at - b.at);
}

/** Where the rescued files are now, if they can be seen. */
export function filesOf(commonDir: string, rescue: Rescue): string | undefined {
  return rescue.root && [partOf(commonDir, rescue, 'files'), rescue.aside].find(existsSync);
}

/** The rescue's git directory while it is under `worktrees/`. */
export function claimedGitDir(commonDir: string, { id, gitName }: WorktreeRescue): string | undefined {
  const gitDir = join(commonDir, 'worktrees', gitName);
  return readJson<string>(join(gitDir, CLAIM)) === id ? gitDir : undefined;
}

/** Lets go of a git directory. The claim goes last, since it is how the lock is found again. */
export function release(gitDir: string, rescue: Rescue): void {
  const lock = join(gitDir, 'locked');
  if (readText(lock) === lockTextOf(rescue)) removeFile(lock);
  removeFile(join(gitDir, CLAIM));
}

/** One step takes it off the list, so a rescue is never seen half deleted. */
export async function discard(commonDir: string, rescue: Rescue): Promise<void> {
  mkdirSync(pathOf(commonDir, 'trash'), { recursive: true });
  renameSync(partOf(commonDir, rescue), pathOf(commonDir, 'trash', rescue.id));
  await destroy(commonDir, rescue.id);
}

async function destroy(commonDir: string, id: Rescue['id']): Promise<void> {
  await setRef(commonDir, pinOf(id));
  removeTree(pathOf(commonDir, 'trash', id));
}

/** Finishes the deletions that were cut short. One that fails was reported then, and must not stop all later sweeps. */
export async function emptyTrash(commonDir: string): Promise<void> {
  for (const id of listNames(pathOf(commonDir, 'trash'))) await destroy(commonDir, id).catch(() => {});
}

/** Sweeps, restores and purges of one clone take turns. */
export function exclusively<T>(commonDir: string, work: () => Promise<T>): Promise<T> {
  const path = pathOf(commonDir, 'lock', 'sweep');
  const whileFresh = (): Promise<T> => {
    // From another container, only its age tells whether a lock is still held.
    const timer = setInterval(() => ifPresent(() => lutimesSync(path, new Date(), new Date())), SECOND);
    return work().finally(() => clearInterval(timer));
  };
  return withLock(path, whileFresh, HOUR);
}
