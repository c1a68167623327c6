import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../host/files.ts';
import { type Refs, readRefs } from './refs.ts';
import { type Repo, topOf } from './repo.ts';

/** Nothing with reftable, where the file is a dummy. */
function headFile({ commonDir, gitDir }: Omit<Repo, 'root'>): string {
  return existsSync(join(commonDir, 'reftable')) ? '' : (readText(join(gitDir, 'HEAD')) ?? '');
}

/** In a bare repository, the worktree that has the default branch is the main checkout. */
export async function isMainOfBare(worktree: Repo): Promise<boolean> {
  const top = topOf(worktree.commonDir);
  if (top.root !== top.commonDir) return false;
  const [ours, theirs] = await Promise.all(
    [worktree, top].map(async (repo) => headFile(repo) || (await readRefs({ commonDir: repo.gitDir })).branch),
  );
  return ours !== undefined && ours === theirs;
}

type Position = Pick<Refs, 'branch' | 'head'>;

/** Nothing with reftable, or on a branch that has no commit among `tips`. */
export function headInFile(repo: Omit<Repo, 'root'>, { tips }: Refs): Position | undefined {
  const [, branch, detached] = /^(?:ref: refs\/heads\/(.+)|([0-9a-f]+))\n?$/.exec(headFile(repo)) ?? [];
  const head = detached ?? (branch && tips.get(`refs/heads/${branch}`));
  return head ? { branch, head } : undefined;
}

/** Where another worktree of the clone stands, given the clone's refs. It costs a process only with reftable. */
export async function headOf(repo: Repo, refs: Refs): Promise<Position> {
  const { branch, head } = headInFile(repo, refs) ?? (await readRefs(repo));
  return { branch, head };
}
