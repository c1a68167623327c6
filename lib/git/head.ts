import { type Head, headFile, headInFile } from './head-file.ts';
import { type Refs, readRefs } from './refs.ts';
import { type Repo, topOf } from './repo.ts';

/** In a bare repository, the worktree that has the default branch is the main checkout. */
export async function isMainOfBare(worktree: Repo): Promise<boolean> {
  const top = topOf(worktree.commonDir);
  if (top.root !== top.commonDir) return false;
  const [ours, theirs] = await Promise.all(
    [worktree, top].map(async (repo) => headFile(repo) || (await readRefs({ commonDir: repo.gitDir })).branch),
  );
  return ours !== undefined && ours === theirs;
}

/** Where another worktree of the clone stands, given the clone's refs. It costs a process only with reftable. */
export async function headOf(repo: Repo, refs: Refs): Promise<Head> {
  const { branch, head } = headInFile(repo, refs.tips) ?? (await readRefs(repo));
  return { branch, head };
}
