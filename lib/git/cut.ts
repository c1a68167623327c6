import type { Repo } from './repo.ts';
import { countCommits, git } from './run.ts';

// Where `git gate run` cut a branch. It is kept in the branch's own section of git's config, and so goes with it.

export const CUT_KEYS = 'branch\\..*\\.gatecut$';

export const branchOfCutKey = (key: string): string | undefined => /^branch\.(.*)\.gatecut$/s.exec(key)?.[1];

export async function recordCut(repo: Repo, branch: string, commit: string): Promise<void> {
  await git(repo, ['config', '--local', `branch.${branch}.gateCut`, commit]);
}

/** Whether a commit of the branch is not the base's, and is not one that it inherited, rebased or not. */
export async function hasOwnCommit(repo: Repo, head: string, cut: string, baseTips: string[]): Promise<boolean> {
  const own = ['--no-merges', '--right-only', '--cherry-pick', `${cut}...${head}`, '--not', ...baseTips];
  // A cut that git has since pruned is no part of the branch any more.
  return head !== cut && (await countCommits(repo, own).catch(() => 1)) > 0;
}
