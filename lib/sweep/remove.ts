import { existsSync, renameSync, statfsSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { deleteBranch, saveBranch, setRef } from '../git/branch.ts';
import { type Head, headAmong } from '../git/checked-out.ts';
import { packObjects, packPrivateObjects } from '../git/private-objects.ts';
import { currentRefs } from '../git/refs.ts';
import { isVisible } from '../git/repo.ts';
import { removeEmptyFolders } from '../git/worktrees.ts';
import { messageOf } from '../host/errors.ts';
import { flush, saveDurably } from '../host/file-bytes.ts';
import { ifPresent, readJson, removeFile } from '../host/files.ts';
import { randomId } from '../host/hash.ts';
import { copyTree, removeCopied, tryRename } from '../host/move-tree.ts';
import { shellWord } from '../host/text.ts';
import { sizeOfTree, statOf } from '../host/tree.ts';
import { formatSize } from '../host/units.ts';
import type { Inventory } from '../worktrees/inventory.ts';
import { readLock } from '../worktrees/lock-reason.ts';
import type { Decision, WorktreeTarget } from './decide.ts';
import {
  type BranchRescue,
  CLAIM,
  claimedGitDir,
  discard,
  filesOf,
  lockTextOf,
  partOf,
  pinOf,
  type Rescue,
  release,
  saveRescue,
  startRescue,
  type WorktreeRescue,
} from './rescues.ts';
import { type Caches, listCaches, listSpare, type Spare, takeOut } from './spare.ts';

// One rename of the worktree's directory decides a removal. Before it, all that was done is undone; after it, every
// step can be repeated, and nothing is deleted until git's part is safe. Where the files were gone already, the rename
// of the git directory decides. For a branch alone, its deletion does.

export interface Removal {
  rescue: Rescue;
  branchDeleted: boolean;
  /** Where files were left that changed after they had been copied. */
  leftAt?: string;
}

async function undo(commonDir: string, rescue: WorktreeRescue): Promise<undefined> {
  const gitDir = claimedGitDir(commonDir, rescue);
  const isHidden = gitDir && !rescue.withoutFiles && !isVisible({ root: rescue.root, gitDir, commonDir });
  if (isHidden || existsSync(partOf(commonDir, rescue, 'git')))
    throw new Error(`its files are not visible from here, at ${rescue.root} or ${rescue.aside}`);
  if (gitDir) release(gitDir, rescue);
  await discard(commonDir, rescue);
}

/** Moves the worktree's git directory into the rescue, with the objects that only it names. */
export async function secureGitDir(commonDir: string, rescue: WorktreeRescue): Promise<void> {
  const gitDir = claimedGitDir(commonDir, rescue);
  if (!gitDir) return;
  const [planned, head] = [rescue.head, await headAmong(await currentRefs(commonDir), { gitDir, commonDir })];
  const also = [planned.commit ?? [], rescue.savedBranch?.commits ?? []].flat();
  const tree = head.commit === planned.commit ? rescue.tree : undefined;
  await Promise.all([
    head.commit && setRef(commonDir, pinOf(rescue.id), head.commit),
    packPrivateObjects(gitDir, { commit: head.commit, tree }, also, partOf(commonDir, rescue, 'objects')),
  ]);
  // A commit may have got in just before the rename, and then the branch has not landed.
  if (head.commit && (head.commit !== planned.commit || head.branch !== planned.branch))
    await saveRescue(commonDir, Object.assign(rescue, { head, tree, savedBranch: undefined }));
  renameSync(gitDir, partOf(commonDir, rescue, 'git'));
  await flush(partOf(commonDir, rescue));
}

/** Leaves in the rescue only the files that cannot be had elsewhere. Returns where files were left, if any were. */
async function thinOut(
  commonDir: string,
  rescue: WorktreeRescue,
  tree: string,
  isSecure: boolean,
): Promise<string | undefined> {
  const spare = readJson<Spare>(partOf(commonDir, rescue, 'spare.json'));
  const caches = readJson<Caches>(partOf(commonDir, rescue, 'caches.json'));
  if (isSecure && spare && caches) await takeOut(tree, spare, caches);
  // Git, run among the rescued files, would otherwise act on the next worktree to get that name.
  ifPresent(() => truncateSync(join(tree, '.git')));
  removeFile(partOf(commonDir, rescue, 'caches.json'));
  const files = partOf(commonDir, rescue, 'files');
  if (tree !== files) await copyTree(tree, files, partOf(commonDir, rescue, 'files~'));
  return removeCopied(rescue.aside, files) ? undefined : rescue.aside;
}

async function deleteBranchOf(
  commonDir: string,
  { head: { branch, commit }, savedBranch: saved }: Rescue,
): Promise<boolean> {
  return saved && branch && commit ? deleteBranch(commonDir, { branch, commit, saved }) : false;
}

async function keep(commonDir: string, rescue: Rescue): Promise<Rescue> {
  const kept: Rescue = { ...rescue, stage: 'kept', bytes: sizeOfTree(partOf(commonDir, rescue)) };
  await saveRescue(commonDir, kept);
  return kept;
}

/** The rescue is kept even if the branch is there: a sweep that was cut short may have deleted an earlier one. */
async function finishBranch(commonDir: string, rescue: BranchRescue): Promise<Removal> {
  const { head, savedBranch } = rescue;
  await setRef(commonDir, pinOf(rescue.id), head.commit);
  await packObjects(commonDir, head.commit, savedBranch?.commits ?? [], partOf(commonDir, rescue, 'objects'));
  const branchDeleted = await deleteBranchOf(commonDir, rescue);
  return { rescue: await keep(commonDir, rescue), branchDeleted };
}

/** Takes a removal to its end from wherever it stopped. Nothing, if it had not got as far as the deciding step. */
export async function finishRemoval(commonDir: string, rescue: Rescue): Promise<Removal | undefined> {
  if (rescue.root === undefined) return finishBranch(commonDir, rescue);
  const saved = partOf(commonDir, rescue, 'git');
  const tree = filesOf(commonDir, rescue);
  if (rescue.withoutFiles ? !existsSync(saved) : !tree) return undo(commonDir, rescue);
  await secureGitDir(commonDir, rescue);
  // If something else has removed the git directory, nothing vouches for the blobs, and every file stays.
  const isSecure = existsSync(saved);
  const leftAt = tree && (await thinOut(commonDir, rescue, tree, isSecure));
  const branchDeleted = isSecure && (await deleteBranchOf(commonDir, rescue));
  // Files that are out of sight may be on a disk that is not mounted there.
  if (!rescue.withoutFiles) removeEmptyFolders(rescue.root);
  return { rescue: await keep(commonDir, rescue), branchDeleted, leftAt };
}

function requireRoom({ worktree: { root, commonDir }, space }: Decision & WorktreeTarget): void {
  if (!space || statOf(root, '')?.dev === statOf(commonDir, '')?.dev) return;
  const { bavail, bsize } = statfsSync(commonDir);
  if (space.kept > bavail * bsize)
    throw new Error(`its rescue needs ${formatSize(space.kept)}, which the repository's disk lacks`);
}

function withWayBack({ name }: Rescue, error: unknown): Error {
  return new Error(`${messageOf(error)}. Nothing is lost: sweep again, or \`git gate restore ${shellWord(name)}\``);
}

/**
 * There is no `inventory` for a worktree whose files are gone. `lastCheck` is asked just before the deciding rename. If
 * it gives a reason to keep the worktree, that is returned.
 */
export async function removeWorktree(
  decision: Decision & WorktreeTarget,
  inventory: Inventory | undefined,
  lastCheck: () => Promise<string | undefined>,
): Promise<Removal | string | undefined> {
  const { worktree, head, deletesBranch } = decision;
  const { root, gitDir, commonDir } = worktree;
  // A lock that passes the last check is a dead agent's. It guards the git directory as well as ours would.
  const deadLock = readLock(worktree);
  requireRoom(decision);
  const [spare, savedBranch] = await Promise.all([
    inventory && listSpare(worktree, inventory),
    deletesBranch && head.branch ? saveBranch(commonDir, head.branch) : undefined,
  ]);
  const id = randomId();
  const rescue = await startRescue<WorktreeRescue>(commonDir, {
    name: worktree.name,
    id,
    stage: 'sweeping',
    at: Date.now(),
    root,
    gitName: worktree.name,
    head,
    tree: decision.tip?.tree,
    savedBranch,
    submodules: inventory?.submodules ?? [],
    aside: join(dirname(root), `.git-gate-${id}`),
    ...(!inventory && { withoutFiles: true }),
  });
  try {
    if (inventory) {
      await saveDurably(partOf(commonDir, rescue, 'spare.json'), spare);
      await saveDurably(partOf(commonDir, rescue, 'caches.json'), listCaches(inventory));
    }
    await saveDurably(join(gitDir, CLAIM), id);
    const held = (await lastCheck()) ?? (!inventory && isVisible(worktree) ? 'its files are back' : undefined);
    if (held) return (await undo(commonDir, rescue)) ?? held;
    // The lock keeps `git worktree prune` off the git directory once the files have gone. It fails on another's lock.
    if (deadLock === undefined || readLock(worktree) !== deadLock)
      writeFileSync(join(gitDir, 'locked'), lockTextOf(rescue), { flag: 'wx' });
    if (!inventory) await secureGitDir(commonDir, rescue);
    else if (!tryRename(root, partOf(commonDir, rescue, 'files'))) renameSync(root, rescue.aside);
  } catch (error) {
    await undo(commonDir, rescue);
    throw error;
  }
  return finishRemoval(commonDir, rescue).catch((error) => Promise.reject(withWayBack(rescue, error)));
}

/** For a branch that no worktree has. Nothing, if it has moved or been checked out meanwhile. */
export async function removeBranch(commonDir: string, head: Head): Promise<Removal | undefined> {
  const { branch = '' } = head;
  const rescue = await startRescue<BranchRescue>(commonDir, {
    name: branch.replaceAll('/', '-').slice(0, 60),
    id: randomId(),
    stage: 'sweeping',
    at: Date.now(),
    head,
    savedBranch: await saveBranch(commonDir, branch),
  });
  const removal = await finishRemoval(commonDir, rescue).catch((error) => Promise.reject(withWayBack(rescue, error)));
  if (removal?.branchDeleted) return removal;
  await discard(commonDir, rescue);
  return undefined;
}
