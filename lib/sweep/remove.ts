import { existsSync, renameSync, statfsSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { deleteBranch, saveBranch, setRef } from '../git/branch.ts';
import { readHead } from '../git/checked-out.ts';
import { packPrivateObjects } from '../git/private-objects.ts';
import { isVisible } from '../git/repo.ts';
import { messageOf } from '../host/errors.ts';
import { flush, saveDurably } from '../host/file-bytes.ts';
import { ifPresent, listNames, readJson, removeFile } from '../host/files.ts';
import { randomId } from '../host/hash.ts';
import { copyTree, removeCopied, tryRename } from '../host/move-tree.ts';
import { shellWord } from '../host/text.ts';
import { sizeOfTree, statOf } from '../host/tree.ts';
import { formatSize } from '../host/units.ts';
import type { Inventory } from '../worktrees/inventory.ts';
import type { Decision } from './decide.ts';
import {
  CLAIM,
  claimedGitDir,
  discard,
  filesOf,
  freeName,
  lockTextOf,
  partOf,
  pinOf,
  type Rescue,
  release,
  saveRescue,
} from './rescues.ts';
import { type Caches, listCaches, listSpare, type Spare, takeOut } from './spare.ts';

// One rename of the worktree's directory decides a removal. Before it, all that was done is undone; after it, every
// step can be repeated, and nothing is deleted until git's part is safe.

export interface Removal {
  rescue: Rescue;
  branchDeleted: boolean;
  /** Where files were left that changed after they had been copied. */
  leftAt?: string;
}

async function undo(commonDir: string, rescue: Rescue): Promise<undefined> {
  const gitDir = claimedGitDir(commonDir, rescue);
  if (existsSync(partOf(commonDir, rescue, 'git')) || (gitDir && !isVisible({ root: rescue.root, gitDir, commonDir })))
    throw new Error(`its files are not visible from here, at ${rescue.root} or ${rescue.aside}`);
  if (gitDir) release(gitDir, rescue);
  await discard(commonDir, rescue);
}

/** Moves the worktree's git directory into the rescue, with the objects that only it names. */
export async function secureGitDir(commonDir: string, rescue: Rescue): Promise<void> {
  const gitDir = claimedGitDir(commonDir, rescue);
  if (!gitDir) return;
  const [planned, head] = [rescue.head, await readHead(gitDir)];
  if (head.commit) await setRef(commonDir, pinOf(rescue.id), head.commit);
  const also = [planned.commit ?? [], rescue.savedBranch?.commits ?? []].flat();
  await packPrivateObjects({ gitDir, commonDir }, head.commit, also, partOf(commonDir, rescue, 'objects'));
  // A commit may have got in just before the rename, and then the branch has not landed.
  if (head.commit && (head.commit !== planned.commit || head.branch !== planned.branch))
    saveRescue(commonDir, Object.assign(rescue, { head, savedBranch: undefined }));
  renameSync(gitDir, partOf(commonDir, rescue, 'git'));
  flush(partOf(commonDir, rescue));
}

/** Takes a removal to its end from wherever it stopped. Nothing, if it had not got as far as the rename. */
export async function finishRemoval(commonDir: string, rescue: Rescue): Promise<Removal | undefined> {
  const tree = filesOf(commonDir, rescue);
  if (!tree) return undo(commonDir, rescue);
  await secureGitDir(commonDir, rescue);
  const spare = readJson<Spare>(partOf(commonDir, rescue, 'spare.json'));
  const caches = readJson<Caches>(partOf(commonDir, rescue, 'caches.json'));
  // If something else has removed the git directory, nothing vouches for the blobs, and every file stays.
  const isSecure = existsSync(partOf(commonDir, rescue, 'git'));
  if (isSecure && spare && caches) takeOut(tree, spare, caches);
  // Git, run among the rescued files, would otherwise act on the next worktree to get that name.
  ifPresent(() => truncateSync(join(tree, '.git')));
  removeFile(partOf(commonDir, rescue, 'caches.json'));

  const files = partOf(commonDir, rescue, 'files');
  if (tree !== files) await copyTree(tree, files, partOf(commonDir, rescue, 'files~'));
  const leftAt = removeCopied(rescue.aside, files) ? undefined : rescue.aside;
  const { branch, commit } = rescue.head;
  const branchDeleted =
    isSecure && rescue.savedBranch && branch && commit ? await deleteBranch(commonDir, branch, commit) : false;
  const kept: Rescue = { ...rescue, stage: 'kept', bytes: sizeOfTree(partOf(commonDir, rescue)) };
  saveRescue(commonDir, kept);
  return { rescue: kept, branchDeleted, leftAt };
}

function requireRoom({ worktree: { root, commonDir }, space }: Decision): void {
  if (!space || statOf(root, '')?.dev === statOf(commonDir, '')?.dev) return;
  const { bavail, bsize } = statfsSync(commonDir);
  if (space.kept > bavail * bsize)
    throw new Error(`its rescue needs ${formatSize(space.kept)}, which the repository's disk lacks`);
}

export async function removeWorktree(decision: Decision, inventory: Inventory): Promise<Removal | undefined> {
  const { worktree, head, deletesBranch } = decision;
  const { root, gitDir, commonDir } = worktree;
  requireRoom(decision);
  const spare = await listSpare(worktree, inventory);
  const id = randomId();
  const rescue: Rescue = {
    name: freeName(worktree.name, (name) => listNames(partOf(commonDir, { name })).some((part) => !part.endsWith('~'))),
    id,
    stage: 'sweeping',
    at: Date.now(),
    root,
    gitName: worktree.name,
    head,
    savedBranch: deletesBranch && head.branch ? await saveBranch(commonDir, head.branch) : undefined,
    submodules: inventory.submodules,
    aside: join(dirname(root), `.git-gate-${id}`),
  };
  saveRescue(commonDir, rescue);
  try {
    saveDurably(partOf(commonDir, rescue, 'spare.json'), spare);
    saveDurably(partOf(commonDir, rescue, 'caches.json'), listCaches(inventory));
    saveDurably(join(gitDir, CLAIM), id);
    // The lock keeps `git worktree prune` off the git directory once the files have gone. It fails on another's lock.
    writeFileSync(join(gitDir, 'locked'), lockTextOf(rescue), { flag: 'wx' });
    if (!tryRename(root, partOf(commonDir, rescue, 'files'))) renameSync(root, rescue.aside);
  } catch (error) {
    await undo(commonDir, rescue);
    throw error;
  }
  return finishRemoval(commonDir, rescue).catch((error) => {
    throw new Error(
      `${messageOf(error)}. Nothing is lost: sweep again, or \`git gate restore ${shellWord(rescue.name)}\``,
    );
  });
}
