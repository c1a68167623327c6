import { DAY } from '../host/units.ts';
import { git, tryGit } from './run.ts';

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
}

export type Graph = Map<string, Commit>;

/** Where a commit left the base, and what it has added since. */
export interface Branching {
  commit: string;
  tree: string;
  fork: string;
  forkTree: string;
  own: Commit[];
}

export const asLines = (lines: Iterable<string>): string => [...lines].map((line) => `${line}\n`).join('');

/** The commits that `revisions` select. With `--boundary`, `outside` has those of their parents that are left out. */
async function walk(commonDir: string, revisions: string[], flags: string[]): Promise<[inside: Graph, outside: Graph]> {
  const args = ['rev-list', '--no-commit-header', '--format=%m %H %T %P', ...flags, '--stdin'];
  const [inside, outside]: [Graph, Graph] = [new Map(), new Map()];
  for (const line of (await git({ commonDir }, args, { input: asLines(revisions) })).split('\n')) {
    const [mark, id, tree = '', ...parents] = line.trim().split(' ');
    if (id) (mark === '-' ? outside : inside).set(id, { id, tree, parents });
  }
  return [inside, outside];
}

export async function readGraph(commonDir: string, revisions: string[], flags: string[] = []): Promise<Graph> {
  return (await walk(commonDir, revisions, flags))[0];
}

/** `from` and its ancestors, as far as the graph has them. */
export function ancestry(graph: Graph, from: string): Commit[] {
  const seen = new Set([from]);
  const commits: Commit[] = [];
  for (const id of seen) {
    const commit = graph.get(id);
    if (!commit) continue;
    commits.push(commit);
    for (const parent of commit.parents) seen.add(parent);
  }
  return commits;
}

/** The newest ancestor that all of the commits share. A shallow clone may have none. */
export async function commonAncestor(commonDir: string, commits: string[]): Promise<string | undefined> {
  if (commits.length === 1) return commits[0];
  return (await tryGit({ commonDir }, ['merge-base', '--octopus', ...commits])).stdout.toString().trim() || undefined;
}

/** The best merge base of each commit with `tip`, in one process. For `A...B` git prints B, A, and each base as `^ID`. */
async function mergeBases(commonDir: string, commits: string[], tip: string): Promise<Map<string, string>> {
  if (commits.length === 0) return new Map();
  const listing = await git({ commonDir }, ['rev-parse', ...commits.map((commit) => `${commit}...${tip}`)]);
  return new Map([...listing.matchAll(/^(\w+)\n\^(\w+)$/gm)].map(([, commit = '', base = '']) => [commit, base]));
}

/** Those of the commits that are no ancestor of another. */
export async function newestOf(commonDir: string, commits: string[]): Promise<string[]> {
  if (commits.length < 2) return commits;
  return (await git({ commonDir }, ['merge-base', '--independent', ...commits])).split('\n');
}

/** The commits that merges have brought into `tips` since that time, give or take a clock that was a day out. */
export async function mergedInto(commonDir: string, tips: string[], since: number): Promise<Set<string>> {
  const merges = await readGraph(commonDir, tips, [
    '--merges',
    `--max-age=${Math.max(0, Math.floor((since - DAY) / 1000))}`,
  ]);
  return new Set([...merges.values()].flatMap(({ parents }) => parents.slice(1)));
}

/** Sorts `commits` into ancestors of `tip` and branches off its history. One that shares no history is neither. */
export async function branchings(
  commonDir: string,
  commits: string[],
  tip: string,
): Promise<{ merged: string[]; branches: Branching[] }> {
  const [graph, onBase] = await walk(commonDir, [...commits, `^${tip}`], ['--boundary']);
  const unmerged = commits.filter((commit) => graph.has(commit));
  const walked = unmerged.map((commit) => {
    const own = ancestry(graph, commit);
    const edge = new Set(own.flatMap(({ parents }) => parents.filter((parent) => !graph.has(parent))));
    return { commit, own, edge };
  });
  // A branch that has merged the base meets it in several places.
  const tangled = walked.filter(({ edge }) => edge.size > 1).map(({ commit }) => commit);
  const bases = await mergeBases(commonDir, tangled, tip);
  const branches = walked.flatMap(({ commit, own, edge }) => {
    const fork = onBase.get((edge.size > 1 ? bases.get(commit) : [...edge][0]) ?? '');
    return fork ? [{ commit, tree: own[0]?.tree ?? '', fork: fork.id, forkTree: fork.tree, own }] : [];
  });
  return { merged: commits.filter((commit) => !graph.has(commit)), branches };
}

/** What `tip` has taken since the earliest of these branches left it. */
export async function historySince(commonDir: string, tip: string, branches: Branching[]): Promise<Graph> {
  if (branches.length === 0) return new Map();
  const floor = await commonAncestor(commonDir, [...new Set(branches.map(({ fork }) => fork))]);
  return readGraph(commonDir, floor ? [tip, `^${floor}`] : [tip]);
}
