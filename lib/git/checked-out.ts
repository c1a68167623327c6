import { headInFile } from './head-file.ts';
import { asLines } from './history.ts';
import type { Refs } from './refs.ts';
import type { Repo } from './repo.ts';
import { git, resolveName, tryGit } from './run.ts';

export interface Head {
  /** Absent when HEAD is detached. */
  branch?: string;
  /** Absent before the branch's first commit. */
  commit?: string;
}

export interface CommitFacts {
  tree: string;
  at: number;
}

/** A worktree's HEAD as of `refs`, whether or not its files are there. It seldom takes a process. */
export async function headAmong(refs: Refs, worktree: Omit<Repo, 'root'>): Promise<Head> {
  const known = headInFile(worktree, refs.tips);
  if (known) return { branch: known.branch, commit: known.head };
  const own = { commonDir: worktree.gitDir };
  const [ref, commit] = await Promise.all([tryGit(own, ['symbolic-ref', '--quiet', 'HEAD']), resolveName(own, 'HEAD')]);
  return { branch: /^refs\/heads\/(.+)/.exec(ref.stdout.toString())?.[1], commit };
}

/** The tree and the time of each head's commit, by its id. */
export async function commitFacts(commonDir: string, heads: Head[]): Promise<Map<string | undefined, CommitFacts>> {
  const input = asLines(heads.flatMap(({ commit }) => commit ?? []));
  if (!input) return new Map();
  const args = ['rev-list', '--no-walk', '--ignore-missing', '--no-commit-header', '--format=%H %T %ct', '--stdin'];
  const rows = [...(await git({ commonDir }, args, { input })).matchAll(/^(\w+) (\w+) (\d+)$/gm)];
  return new Map(rows.map(([, id, tree = '', seconds]) => [id, { tree, at: Number(seconds) * 1000 }]));
}
