import { existsSync, mkdirSync, realpathSync, renameSync, utimesSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { branchesInUse, reviveBranch, setRef } from '../git/branch.ts';
import { unpackPrivateObjects } from '../git/private-objects.ts';
import { isVisible, linkedWorktrees, type Repo, repoAt } from '../git/repo.ts';
import { relinkSubmodule } from '../git/submodules.ts';
import { isWithin, listNames, readJson, writeText } from '../host/files.ts';
import { copyTree, removeCopied, tryRename } from '../host/move-tree.ts';
import { quoted, shellWord } from '../host/text.ts';
import { statOf } from '../host/tree.ts';
import { formatAge } from '../host/units.ts';
import { secureGitDir } from './remove.ts';
import {
  claimedGitDir,
  discard,
  filesOf,
  freeName,
  listRescues,
  partOf,
  type Rescue,
  release,
  saveRescue,
  type WorktreeRescue,
} from './rescues.ts';
import { putBack, type Spare } from './spare.ts';

export interface Restored {
  /** Absent for a branch alone. */
  path?: string;
  rescue: Rescue;
  /**
   * The branch that is at the rescued commit. Where the old one has moved or is in use, a worktree has none and its
   * HEAD is detached, and a branch alone has a new name.
   */
  branch?: string;
}

/** By its name, or else the newest with that path, directory name or branch. */
export function findRescue(commonDir: string, wanted: string): Rescue {
  const rescues = listRescues(commonDir);
  const named = rescues.find(({ name, id }) => name === wanted || id === wanted);
  const latest = rescues.findLast(
    ({ root, head }) => root === resolve(wanted) || basename(root ?? '') === wanted || head.branch === wanted,
  );
  // The first rescue of a worktree has that worktree's name, and whoever types it may well mean the latest.
  // A branch that only shares its name with a worktree is another thing, and was given a name of its own.
  const isNamesake = !named?.root !== !latest?.root && named?.head.branch !== latest?.head.branch;
  if (named && latest && latest.at > named.at && !isNamesake) {
    const line = (word: string, { at, head }: Rescue): string =>
      `\n  git gate restore ${shellWord(word)}  # ${head.branch ? `${quoted(head.branch, 80)}, ` : ''}${formatAge(at)}`;
    throw new Error(
      `${quoted(wanted)} was put away more than once. Choose one:${line(latest.name, latest)}${line(named.id, named)}`,
    );
  }
  const rescue = named ?? latest;
  if (!rescue) throw new Error(`there is no rescue called ${quoted(wanted)}. \`git gate restore\` lists them.`);
  return rescue;
}

/** The path as git will record it, once it is known to be free. */
function freeTarget(commonDir: string, rescue: WorktreeRescue, path: string): string {
  const refusal = (cause: string): Error =>
    new Error(`${cause}. \`git gate restore ${shellWord(rescue.name)} --to PATH\` puts the rescue somewhere else.`);
  const stats = statOf(path, '');
  if (stats && (!stats.isDirectory() || listNames(path).length > 0)) throw refusal(`${path} already exists`);
  mkdirSync(dirname(path), { recursive: true });
  const target = join(realpathSync.native(dirname(path)), basename(path));
  if (isWithin(target, realpathSync.native(partOf(commonDir, rescue)))) throw refusal(`${path} is inside the rescue`);
  const own = claimedGitDir(commonDir, rescue);
  if (linkedWorktrees(commonDir).some(({ root, gitDir }) => root === target && gitDir !== own))
    throw refusal(`git has another worktree on record at ${target}`);
  return target;
}

/** Moves the git directory back under `worktrees/`, still claimed and locked. `link` readies the files for it. */
async function returnGitDir(
  commonDir: string,
  rescue: WorktreeRescue,
  target: string,
  link?: (gitDir: string) => Promise<void>,
): Promise<void> {
  const saved = partOf(commonDir, rescue, 'git');
  const moved = claimedGitDir(commonDir, rescue);
  const worktrees = join(commonDir, 'worktrees');
  const gitName = moved ? rescue.gitName : freeName(rescue.gitName, (name) => existsSync(join(worktrees, name)));
  await saveRescue(commonDir, Object.assign(rescue, { stage: 'restoring', target, gitName }));
  const gitDir = join(worktrees, gitName);
  await unpackPrivateObjects(commonDir, partOf(commonDir, rescue, 'objects'));
  await link?.(gitDir);
  writeText(join(moved ?? saved, 'gitdir'), `${join(target, '.git')}\n`);
  mkdirSync(worktrees, { recursive: true });
  if (!moved) renameSync(saved, gitDir);
}

/** Git's record comes back as it was, for files that may be on a disk that is not here. */
async function returnRecord(commonDir: string, rescue: WorktreeRescue): Promise<void> {
  const own = claimedGitDir(commonDir, rescue);
  if (!own && !existsSync(partOf(commonDir, rescue, 'git')))
    throw new Error('this rescue holds nothing yet. `git gate sweep --yes` sorts that out.');
  const other = linkedWorktrees(commonDir).find(({ root, gitDir }) => root === rescue.root && gitDir !== own);
  if (other) throw new Error(`git has another worktree on record at ${rescue.root}. Move that one first.`);
  await returnGitDir(commonDir, rescue, rescue.root);
}

/** Makes the rescued files whole, then moves the git directory, still claimed and locked, and last the files. */
async function moveBack(commonDir: string, rescue: WorktreeRescue, to: string | undefined): Promise<void> {
  const tree = filesOf(commonDir, rescue);
  if (!tree) throw new Error('this rescue has no files that can be seen. `git gate sweep --yes` sorts that out.');
  if (rescue.stage === 'sweeping') await secureGitDir(commonDir, rescue);
  if (tree !== rescue.aside) removeCopied(rescue.aside, tree);
  if (!claimedGitDir(commonDir, rescue) && !existsSync(partOf(commonDir, rescue, 'git')))
    throw new Error(`git's record of this worktree was removed. Its files are in ${tree}.`);
  const spare = readJson<Spare>(partOf(commonDir, rescue, 'spare.json'));
  if (!spare) throw new Error(`this rescue has lost its list of tracked files. The other files are in ${tree}.`);

  const target = freeTarget(commonDir, rescue, to ?? rescue.target ?? rescue.root);
  await returnGitDir(commonDir, rescue, target, async (gitDir) => {
    await putBack(commonDir, tree, spare);
    const link = join(tree, '.git');
    writeText(link, `gitdir: ${gitDir}\n`);
    // Its time is a sign of activity, so the next sweep does not take the worktree again.
    utimesSync(link, new Date(Date.now()), new Date(Date.now()));
  });
  if (!tryRename(tree, target)) await copyTree(tree, target, join(dirname(target), `.git-gate-${rescue.id}~`));
}

/** True if HEAD had to be detached. */
async function reattach({ root, gitDir, commonDir }: Repo, { head, savedBranch }: Rescue): Promise<boolean> {
  const { branch, commit } = head;
  if (!branch || !commit) return false;
  if (
    !(await branchesInUse(commonDir, root)).has(branch) &&
    (await reviveBranch(commonDir, branch, commit, savedBranch))
  )
    return false;
  await setRef(gitDir, 'HEAD', commit);
  return true;
}

/** The worktree, if a restore has got as far as putting its files in place. */
function arrived(commonDir: string, rescue: WorktreeRescue): Repo | undefined {
  const gitDir = claimedGitDir(commonDir, rescue);
  const worktree = gitDir && rescue.target ? { root: rescue.target, gitDir, commonDir } : undefined;
  return worktree && (rescue.withoutFiles || isVisible(worktree)) ? worktree : undefined;
}

async function restoreWorktree(commonDir: string, rescue: WorktreeRescue, to?: string): Promise<Restored> {
  let detached = false;
  if (rescue.stage !== 'restored') {
    if (!arrived(commonDir, rescue))
      await (rescue.withoutFiles ? returnRecord(commonDir, rescue) : moveBack(commonDir, rescue, to));
    const worktree = arrived(commonDir, rescue);
    if (!worktree)
      throw new Error(`git does not find the worktree at ${rescue.target}. Run \`git worktree repair\` there.`);
    // Again, since a `git gc` may have run before the git directory was there to name them.
    await unpackPrivateObjects(commonDir, partOf(commonDir, rescue, 'objects'));
    for (const submodule of rescue.submodules) {
      const linked = repoAt(join(worktree.root, submodule.path))?.gitDir === join(worktree.gitDir, submodule.gitDir);
      if (!linked || worktree.root !== rescue.root) await relinkSubmodule(worktree, submodule);
    }
    detached = await reattach(worktree, rescue);
    removeCopied(rescue.aside, worktree.root);
    await saveRescue(commonDir, { ...rescue, stage: 'restored' });
  }
  const gitDir = claimedGitDir(commonDir, rescue);
  if (gitDir) release(gitDir, rescue);
  await discard(commonDir, rescue);
  return { path: rescue.target ?? rescue.root, rescue, branch: detached ? undefined : rescue.head.branch };
}

const MAX_NAMES_TRIED = 100;

async function restoreBranch(commonDir: string, rescue: Rescue): Promise<Restored> {
  const { branch: wanted = '', commit = '' } = rescue.head;
  await saveRescue(commonDir, { ...rescue, stage: 'restoring' });
  await unpackPrivateObjects(commonDir, partOf(commonDir, rescue, 'objects'));
  for (let number = 1; number <= MAX_NAMES_TRIED; number++) {
    // The rescue's name has no slash, so no other branch can be in the way as its directory.
    const branch = number === 1 ? wanted : `${rescue.name}-${number}`;
    if (!(await reviveBranch(commonDir, branch, commit, number === 1 ? rescue.savedBranch : undefined))) continue;
    await discard(commonDir, rescue);
    return { rescue, branch };
  }
  throw new Error(`git cannot make the branch ${quoted(wanted)} again. Its commit is ${commit}.`);
}

/** Also finishes a restore that was cut short. */
export async function restoreRescue(commonDir: string, rescue: Rescue, to?: string): Promise<Restored> {
  if (to && (rescue.root === undefined || rescue.withoutFiles))
    throw new Error(`this rescue has no files to put elsewhere. Run \`git gate restore ${shellWord(rescue.name)}\`.`);
  return rescue.root === undefined ? restoreBranch(commonDir, rescue) : restoreWorktree(commonDir, rescue, to);
}
