import type { Repo } from './repo.ts';
import { git, resolveName } from './run.ts';

export interface Change {
  /** Relative to the top of the worktree. A nested repository ends in `/`. */
  path: string;
  untracked: boolean;
  deleted: boolean;
}

export interface Status {
  changes: Change[];
  stashes: number;
}

/** How many fields precede the path in each kind of porcelain v2 entry. */
const FIELDS_BEFORE_PATH: Record<string, number> = { '?': 1, '1': 8, u: 10 };

export async function readStatus(repo: Repo, timeout?: number): Promise<Status> {
  // Each flag overrides a setting that would hide or merge entries.
  const flags = ['--untracked-files=all', '--ignore-submodules=none', '--no-renames', '--no-branch'];
  const output = await git(repo, ['status', '--porcelain=v2', '-z', '--show-stash', ...flags], { timeout });
  const status: Status = { changes: [], stashes: 0 };
  for (const entry of output.split('\0')) {
    const fields = entry.split(' ');
    const [kind = '', label = '', value] = fields;
    const skip = FIELDS_BEFORE_PATH[kind];
    if (skip) {
      const untracked = kind === '?';
      status.changes.push({
        path: fields.slice(skip).join(' '),
        untracked,
        deleted: !untracked && label.includes('D'),
      });
    } else if (label === 'stash') status.stashes = Number(value);
  }
  return status;
}

/** The paths at which HEAD differs from `commit`, or from an empty repository. */
export async function pathsChangedSince(repo: Repo, commit: string | undefined): Promise<Set<string>> {
  if (!commit && !(await resolveName(repo, 'HEAD'))) return new Set();
  const flags = ['-r', '-z', '--name-only'];
  const args = commit ? ['diff-tree', ...flags, '--no-renames', commit, 'HEAD', '--'] : ['ls-tree', ...flags, 'HEAD'];
  return new Set((await git(repo, args)).split('\0'));
}
