import { git, type Where } from './run.ts';

export interface WorkSummary {
  /** How many commits there are. `commits` has only the latest. */
  count: number;
  commits: { id: string; subject: string }[];
  /** A binary file has no counts of lines. */
  files: { path: string; added?: number; deleted?: number }[];
}

/** What `commit` adds to the commits in `since`: its own commits, and how it differs from the point where it forked. */
export async function summarizeWork(where: Where, commit: string, since: string[], most: number): Promise<WorkSummary> {
  const range = [commit, ...since.map((id) => `^${id}`), '--'];
  const format = ['--no-commit-header', '--encoding=UTF-8', '--format=%H %s'];
  const [count, listed, fork] = await Promise.all([
    git(where, ['rev-list', '--count', ...range]),
    git(where, ['rev-list', `--max-count=${most}`, ...format, ...range]),
    git(where, ['merge-base', commit, ...since]),
  ]);
  const changes = await git(where, ['diff-tree', '-r', '-z', '--numstat', '--no-renames', fork, commit]);
  const lines = (text: string): number | undefined => (text === '-' ? undefined : Number(text));
  return {
    count: Number(count),
    commits: [...listed.matchAll(/^(\w+) ([^\n]*)/gm)].map(([, id = '', subject = '']) => ({ id, subject })),
    files: [...changes.matchAll(/([\d-]+)\t([\d-]+)\t([^\0]*)\0/g)].map(([, added = '', deleted = '', path = '']) => ({
      path,
      added: lines(added),
      deleted: lines(deleted),
    })),
  };
}
