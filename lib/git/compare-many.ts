import type { Distance } from './landed.ts';
import { git, type Where } from './run.ts';

/** `landed` is absent where only `standing` can tell. */
export type Comparison = Distance & { landed?: boolean };

/** Past this much history since the oldest fork, one branch at a time is no slower. */
const MAX_COMMITS = 5000;

function reachable(parents: Map<string, string[]>, from: string[]): Set<string> {
  const seen = new Set(from.filter((commit) => parents.has(commit)));
  for (const commit of seen) for (const parent of parents.get(commit) ?? []) if (parents.has(parent)) seen.add(parent);
  return seen;
}

/** For a merge, the paths that it changes from all its parents. */
async function pathsByCommit(where: Where, commits: string[]): Promise<Map<string, string[]>> {
  const paths = new Map(commits.map((commit): [string, string[]] => [commit, []]));
  const args = [
    'diff-tree',
    '--stdin',
    '-r',
    '-c',
    '--root',
    '--name-only',
    '--no-renames',
    '--ignore-submodules=none',
  ];
  let current: string[] = [];
  for (const line of (await git(where, args, { input: `${commits.join('\n')}\n` })).split('\n')) {
    if (paths.has(line)) current = paths.get(line) ?? [];
    else if (line) current.push(line);
  }
  return paths;
}

/**
 * What `standing` would say of each commit, in three processes for all of them where it takes four for each. Work
 * cannot have been squashed or rebased onto a base that has touched none of its paths, which settles most branches.
 * Says nothing where the history is too long.
 */
export async function compareMany(where: Where, commits: string[], tips: string[]): Promise<Map<string, Comparison>> {
  const shared = await git(where, ['merge-base', '--octopus', ...tips, ...commits]);
  const listing = await git(where, ['rev-list', '--parents', `--max-count=${MAX_COMMITS + 1}`, '--stdin'], {
    input: `${[...tips, ...commits, `^${shared}`].join('\n')}\n`,
  });
  const lines = listing.split('\n').filter(Boolean);
  if (lines.length > MAX_COMMITS) return new Map();
  const parents = new Map(lines.map((line) => line.split(' ')).map(([commit = '', ...rest]) => [commit, rest]));
  const paths = await pathsByCommit(where, [...parents.keys()]);
  const pathsOf = (commit: string): string[] => paths.get(commit) ?? [];
  const onBase = reachable(parents, tips);

  return new Map(
    commits.map((commit): [string, Comparison] => {
      const onBranch = reachable(parents, [commit]);
      const ahead = [...onBranch].filter((id) => !onBase.has(id));
      const behind = [...onBase].filter((id) => !onBranch.has(id));
      const changed = new Set(ahead.flatMap(pathsOf));
      const overlaps = behind.some((id) => pathsOf(id).some((path) => changed.has(path)));
      return [
        commit,
        { ahead: ahead.length, behind: behind.length, landed: overlaps ? undefined : ahead.length === 0 },
      ];
    }),
  );
}
