import { dirname, relative } from 'node:path';
import { type Repo, repoAt } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { listWorktrees } from '../git/worktrees.ts';
import { isWithin } from '../host/files.ts';

/** A clone, seen from the worktree that the command runs in. */
export interface Clone extends Repo {
  /** Absent for a bare repository. */
  main?: string;
  /** The tops of its visible worktrees. */
  roots: string[];
}

export async function cloneOf(repo: Repo): Promise<Clone> {
  const [first, ...linked] = await listWorktrees(repo);
  // For a submodule or a separate git directory, git lists that directory in place of the main checkout.
  const candidate = first?.bare ? undefined : repo.gitDir === repo.commonDir ? repo.root : first?.path;
  const isOurs = (root: string | undefined): root is string => !!root && repoAt(root)?.commonDir === repo.commonDir;
  return {
    ...repo,
    main: isOurs(candidate) ? candidate : undefined,
    roots: [candidate, ...linked.map(({ path }) => path)].filter(isOurs),
  };
}

/** A path as the user would type it here. */
export function shown({ root }: Repo, path: string): string {
  return isWithin(path, root) ? relative(root, path) || '.' : path;
}

/** Whether git tracks this file, or a link on the way to it. */
export async function isTracked(root: string, name: string): Promise<boolean> {
  const way = (at: string): string[] => (at === '.' ? [] : [at, ...way(dirname(at))]);
  const paths = way(name);
  const listed = await git({ root }, ['--literal-pathspecs', 'ls-files', '-z', '--', paths.at(-1) ?? name]);
  return listed.split('\0').some((path) => paths.includes(path));
}
