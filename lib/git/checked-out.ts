import { headOf } from './head.ts';
import type { Refs } from './refs.ts';
import type { Repo } from './repo.ts';
import { git, resolveName, tryGit } from './run.ts';

export interface Head {
  /** Absent when HEAD is detached. */
  branch?: string;
  /** Absent before the branch's first commit. */
  commit?: string;
}

/** A worktree's HEAD at this moment, whether or not its files are there. */
export async function readHead(gitDir: string): Promise<Head> {
  const own = { commonDir: gitDir };
  const [ref, commit] = await Promise.all([tryGit(own, ['symbolic-ref', '--quiet', 'HEAD']), resolveName(own, 'HEAD')]);
  return { branch: /^refs\/heads\/(.+)/.exec(ref.stdout.toString())?.[1], commit };
}

/** The same as of `refs`, which seldom takes a process. */
export async function headAmong(refs: Refs, worktree: Repo): Promise<Head> {
  const { branch, head } = await headOf(worktree, refs);
  return head ? { branch, commit: head } : readHead(worktree.gitDir);
}

export async function commitTime(commonDir: string, commit: string): Promise<number> {
  return Number.parseInt(await git({ commonDir }, ['rev-list', '-1', '--timestamp', commit, '--']), 10) * 1000;
}
