import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { coalesceByKey } from '../host/coalesce.ts';
import { ifPresent, readText } from '../host/files.ts';
import { asLines } from './history.ts';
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

const localConfig = coalesceByKey((commonDir) =>
  git({ commonDir }, ['config', '--local', '--no-includes', '-z', '--list']),
);

export async function saveBranch(commonDir: string, branch: string): Promise<SavedBranch> {
  const [config, reflog] = await Promise.all([
    localConfig(commonDir, undefined),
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

/** The branches that a worktree has checked out, or will return to after a rebase or a bisect. */
export async function branchesInUse(commonDir: string, exceptAt?: string): Promise<Set<string>> {
  const listed = (await listWorktrees({ commonDir })).filter(({ path }) => path !== exceptAt);
  const others = linkedWorktrees(commonDir).filter(({ root }) => root !== exceptAt);
  const awaited = [commonDir, ...others.map(({ gitDir }) => gitDir)]
    .flatMap((gitDir) =>
      ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START'].map((name) => join(gitDir, name)),
    )
    .filter((file) => existsSync(file))
    .map((file) => (readText(file) ?? '').trim().replace(/^refs\/heads\//, ''));
  return new Set([...listed.flatMap(({ branch }) => branch ?? []), ...awaited]);
}

interface Doomed {
  branch: string;
  commit: string;
  saved: SavedBranch;
}

/** The names of those that are now gone. */
async function deleteAtOnce(commonDir: string, doomed: Doomed[]): Promise<string[]> {
  const [first] = doomed;
  if (!first) return [];
  const input = asLines(doomed.map(({ branch, commit }) => `delete refs/heads/${branch} ${commit}`));
  const { code } = await tryGit({ commonDir }, ['update-ref', '--no-deref', '--stdin'], { input, shielded: true });
  if (code === 0) return doomed.map(({ branch }) => branch);
  if (doomed.length === 1)
    return (await resolveName({ commonDir }, `refs/heads/${first.branch}`)) ? [] : [first.branch];
  // One that has moved fails the whole transaction.
  const gone: string[] = [];
  for (const one of doomed) gone.push(...(await deleteAtOnce(commonDir, [one])));
  return gone;
}

const deleteUnused = coalesceByKey(async (commonDir, doomed: Doomed[]) => {
  const inUse = await branchesInUse(commonDir);
  const gone = await deleteAtOnce(
    commonDir,
    doomed.filter(({ branch }) => !inUse.has(branch)),
  );
  for (const { branch, saved } of doomed)
    if (gone.includes(branch) && saved.settings.length > 0)
      await tryGit({ commonDir }, ['config', '--local', '--remove-section', `branch.${branch}`], { shielded: true });
  return gone;
});

/** Deletes the branch only if it is still at `commit` and not in use. True if it is gone. */
export async function deleteBranch(commonDir: string, doomed: Doomed): Promise<boolean> {
  return (await deleteUnused(commonDir, doomed)).includes(doomed.branch);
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

const updateRefs = coalesceByKey((commonDir, commands: string[]) =>
  git({ commonDir }, ['update-ref', '--no-deref', '--stdin'], {
    input: asLines(commands),
    config: [NO_HOOKS, 'core.fsync=reference'],
    shielded: true,
  }),
);

/** Sets or, with no commit, deletes a ref without following it, which detaches a HEAD. */
export async function setRef(gitDir: string, ref: string, commit?: string): Promise<void> {
  await updateRefs(gitDir, commit ? `update ${ref} ${commit}` : `delete ${ref}`);
}
