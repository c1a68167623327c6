import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../host/files.ts';
import { type Refs, readRefs } from './refs.ts';
import { type Repo, topOf } from './repo.ts';

/** Nothing with reftable, where the file is a dummy. */
function headFile({ commonDir, gitDir }: Repo): string {
  return existsSync(join(commonDir, 'reftable')) ? '' : (readText(join(gitDir, 'HEAD')) ?? '');
}

/** In a bare repository, the worktree that has the default branch is the main checkout. */
export async function isMainOfBare(worktree: Repo): Promise<boolean> {
  const top = topOf(worktree.commonDir);
  if (top.root !== top.commonDir) return false;
  const [ours, theirs] = await Promise.all(
    [worktree, top].map(async (repo) => headFile(repo) || (await readRefs(repo)).branch),
  );
  return ours !== undefined && ours === theirs;
}

/** Where another worktree of the clone stands, given the clone's refs. It costs a process only with reftable. */
export async function headOf(repo: Repo, { tips }: Refs): Promise<Pick<Refs, 'branch' | 'head'>> {
  const [, branch, detached] = /^(?:ref: refs\/heads\/(.+)|([0-9a-f]+))\n?$/.exec(headFile(repo)) ?? [];
  if (detached) return { branch: undefined, head: detached };
  const tip = branch && tips.get(`refs/heads/${branch}`);
  if (tip) return { branch, head: tip };
  const refs = await readRefs(repo);
  return { branch: refs.branch, head: refs.head };
}
