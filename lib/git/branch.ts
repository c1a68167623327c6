import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, readText } from '../host/files.ts';
import { readReflog } from './reflog.ts';
import { linkedWorktrees } from './repo.ts';
import { git, NO_HOOKS, resolveName, tryGit } from './run.ts';
import { listWorktrees } from './worktrees.ts';

/** What goes with a branch when it is deleted. */
export interface SavedBranch {
  settings: [key: string, value: string][];
  /** Its reflog's file, a character for each byte, and the commits in it. */
  log?: string;
  commits: string[];
}

const logFile = (commonDir: string, branch: string): string => join(commonDir, 'logs/refs/heads', branch);

export async function saveBranch(commonDir: string, branch: string): Promise<SavedBranch> {
  const [config, reflog] = await Promise.all([
    git({ commonDir }, ['config', '--local', '--no-includes', '-z', '--list']),
    readReflog({ commonDir }, `refs/heads/${branch}`),
  ]);
  return {
    settings: [...config.matchAll(/([^\0\n]*)(?:\n([^\0]*))?\0/g)]
      .map(([, key = '', value = 'true']): [string, string] => [key, value])
      .filter(([key]) => key.slice(0, key.lastIndexOf('.')) === `branch.${branch}`),
    log: ifPresent(() => readFileSync(logFile(commonDir, branch), 'latin1')),
    commits: reflog.map(({ commit }) => commit),
  };
}

/** Whether a worktree has the branch checked out, or will return to it after a rebase or a bisect. */
export async function isBranchInUse(commonDir: string, branch: string, exceptAt?: string): Promise<boolean> {
  const listed = await listWorktrees({ root: commonDir, gitDir: commonDir, commonDir });
  if (listed.some((worktree) => worktree.branch === branch && worktree.path !== exceptAt)) return true;
  const others = linkedWorktrees(commonDir).filter(({ root }) => root !== exceptAt);
  return [commonDir, ...others.map(({ gitDir }) => gitDir)].some((gitDir) =>
    ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START']
      .map((name) => join(gitDir, name))
      .some(
        (file) =>
          existsSync(file) &&
          readText(file)
            ?.trim()
            .replace(/^refs\/heads\//, '') === branch,
      ),
  );
}

/** Deletes the branch only if it is still at `commit` and not in use. True if it is gone. */
export async function deleteBranch(commonDir: string, branch: string, commit: string): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  if (await isBranchInUse(commonDir, branch)) return false;
  const { code } = await tryGit({ commonDir }, ['update-ref', '--no-deref', '-d', ref, commit], { shielded: true });
  if (code !== 0 && (await resolveName({ commonDir }, ref))) return false;
  // It fails when the branch has no settings.
  await tryGit({ commonDir }, ['config', '--local', '--remove-section', `branch.${branch}`], { shielded: true });
  return true;
}

/** Makes the branch again if its name is free. True if it is now at `commit`. */
export async function reviveBranch(
  commonDir: string,
  branch: string,
  commit: string,
  saved?: SavedBranch,
): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  const tip = await resolveName({ commonDir }, ref);
  if (tip) return tip === commit;
  const create = ['update-ref', '--create-reflog', '-m', 'git gate restore', ref, commit, ''];
  if ((await tryGit({ commonDir }, create, { shielded: true })).code !== 0) return false;
  const log = logFile(commonDir, branch);
  if (saved?.log && existsSync(log)) writeFileSync(log, saved.log, 'latin1');
  for (const [key, value] of saved?.settings ?? [])
    await git({ commonDir }, ['config', '--local', '--add', key, value], { shielded: true });
  return true;
}

/** Sets or, with no commit, deletes a ref without following it, which detaches a HEAD. */
export async function setRef(gitDir: string, ref: string, commit?: string): Promise<void> {
  await git({ commonDir: gitDir }, ['update-ref', '--no-deref', ...(commit ? [ref, commit] : ['-d', ref])], {
    config: [NO_HOOKS, 'core.fsync=reference'],
    shielded: true,
  });
}
