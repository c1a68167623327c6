import { rmdirSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { attempt } from '../host/errors.ts';
import { MINUTE } from '../host/units.ts';
import { needsRepair, REPAIR, type Repo, repoAt } from './repo.ts';
import { git, tryGit } from './run.ts';

export interface ListedWorktree {
  path: string;
  branch?: string;
  bare: boolean;
}

/** As git lists them, the main one first. */
export async function listWorktrees({ commonDir }: Pick<Repo, 'commonDir'>): Promise<ListedWorktree[]> {
  const entries = (await git({ commonDir }, ['worktree', 'list', '--porcelain', '-z'])).split('\0\0').filter(Boolean);
  return entries.map((entry) => {
    const lines = entry.split('\0');
    const value = (label: string): string | undefined =>
      lines.find((line) => line.startsWith(label))?.slice(label.length);
    return { path: value('worktree ') ?? '', branch: value('branch refs/heads/'), bare: lines.includes('bare') };
  });
}

function requireAt(path: string): Repo {
  const worktree = repoAt(path);
  if (!worktree && needsRepair(path)) throw new Error(`${REPAIR}.`);
  if (!worktree)
    throw new Error(
      `the worktree ${path} is on record but not there. If it is gone for good, run \`git worktree remove\` on it.`,
    );
  return worktree;
}

const FOLDER_SUFFIX = '.worktrees';

/** `run --worktree fix/login` makes a worktree that is called just that, and not `login`. */
const nameOf = (path: string, clone = ''): string =>
  path.startsWith(`${clone}${FOLDER_SUFFIX}/`) ? relative(clone + FOLDER_SUFFIX, path) : basename(path);

/** The worktree that has this branch or directory name. */
export async function findWorktree(repo: Repo, name: string): Promise<Repo | undefined> {
  if (name.startsWith('-') || (await tryGit(repo, ['check-ref-format', `refs/heads/${name}`])).code !== 0) {
    throw new Error(`"${name}" cannot name a branch, so it cannot name a worktree.`);
  }
  const [main, ...linked] = await listWorktrees(repo);
  const existing =
    [main, ...linked].find((worktree) => worktree?.branch === name) ??
    linked.find(({ path }) => nameOf(path, main?.path) === name);
  return existing && requireAt(existing.path);
}

/** Checks the branch out beside the clone, in `CLONE.worktrees/NAME`. With `cut`, it makes the branch there. */
export async function addWorktree(repo: Repo, branch: string, cut?: string): Promise<Repo> {
  const clone = (await listWorktrees(repo))[0]?.path ?? repo.root;
  const path = join(dirname(clone), basename(clone) + FOLDER_SUFFIX, branch);
  // A checkout may need the network, for a partial clone or Git LFS.
  const env = { GIT_ALLOW_PROTOCOL: process.env.GIT_ALLOW_PROTOCOL, GIT_NO_LAZY_FETCH: undefined };
  const where = cut ? ['-b', branch, path, cut] : [path, branch];
  await git(repo, ['worktree', 'add', '--quiet', ...where], { timeout: 30 * MINUTE, env });
  return requireAt(path);
}

/** Once a worktree has gone, removes the folders that `addWorktree` made around it, as far as they are empty. */
export function removeEmptyFolders(root: string): void {
  for (let folder = dirname(root); `${folder}/`.includes(`${FOLDER_SUFFIX}/`); folder = dirname(folder))
    attempt(() => rmdirSync(folder));
}
