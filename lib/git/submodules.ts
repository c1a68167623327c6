import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { listNames, writeText } from '../host/files.ts';
import { readable, walk } from '../host/tree.ts';
import { readBlindSpots } from './blind-spots.ts';
import { isShallow } from './partial.ts';
import { makingOfHead } from './reflog.ts';
import { type Repo, repoAt } from './repo.ts';
import { countCommits, git } from './run.ts';

/** A checked-out submodule: its path in the worktree, and its git directory within the worktree's own. */
export interface Submodule {
  path: string;
  gitDir: string;
}

/** The git directories of a linked worktree's submodules, checked out or not. They go when the worktree goes. */
function gitDirsUnder(gitDir: string): string[] {
  const modules = join(gitDir, 'modules');
  const isGitDir = (path: string): boolean => ['HEAD', 'objects'].every((name) => existsSync(join(path, name)));
  return [...walk(modules, '', ({ path }) => !isGitDir(join(modules, readable(path))))]
    .map(({ path }) => join(modules, readable(path)))
    .filter(isGitDir)
    .flatMap((found) => [found, ...gitDirsUnder(found)]);
}

/** The first submodule with a worktree of its own, or with a commit or a stash that none of its remotes has. */
export async function submoduleWithWork({ gitDir }: Repo): Promise<string | undefined> {
  for (const commonDir of gitDirsUnder(gitDir)) {
    // Tags are left out: nothing tells a fetched one from a local one.
    const args = ['rev-list', '-1', '--exclude=refs/tags/*', '--all', '--not', '--remotes'];
    // Its `core.worktree` may name a directory that is gone.
    const unshared = await git({ commonDir }, args, { env: { GIT_WORK_TREE: commonDir } });
    if (unshared || listNames(join(commonDir, 'worktrees')).length > 0)
      return relative(join(gitDir, 'modules'), commonDir);
  }
  return undefined;
}

/** A commit that was fetched by its id or by a tag is on no remote's branch either, so it must have been made here. */
async function isAtUnpushedCommit(submodule: Repo): Promise<boolean> {
  // A shallow clone has one branch, and keeps no record of pushing another.
  if (isShallow(submodule.commonDir)) return false;
  const wasMadeHere = (await makingOfHead(submodule)) !== undefined;
  return wasMadeHere && (await countCommits(submodule, ['HEAD', '--not', '--remotes'])) > 0;
}

/** The submodules that commits since `baseTips` have moved to a commit that no other checkout could get. */
export async function unpushedSubmodules(repo: Repo, baseTips: string[]): Promise<string[]> {
  if (!existsSync(`${repo.root}/.gitmodules`)) return [];
  const found: string[] = [];
  for (const path of (await readBlindSpots(repo)).submodules.map(readable)) {
    const submodule = repoAt(join(repo.root, path));
    if (!submodule || !(await isAtUnpushedCommit(submodule))) continue;
    if (await git(repo, ['rev-list', '-1', 'HEAD', '--not', ...baseTips, '--', `:(literal)${path}`])) found.push(path);
  }
  return found;
}

/** Points a submodule and its git directory at each other, for a worktree that comes back in another place. */
export async function relinkSubmodule(worktree: Repo, submodule: Submodule): Promise<void> {
  const [root, gitDir] = [join(worktree.root, submodule.path), join(worktree.gitDir, submodule.gitDir)];
  writeText(join(root, '.git'), `gitdir: ${relative(root, gitDir)}\n`);
  const args = ['config', '--file', join(gitDir, 'config'), 'core.worktree', relative(gitDir, root)];
  await git({ commonDir: worktree.commonDir }, args);
}
