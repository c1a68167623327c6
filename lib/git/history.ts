import { DAY } from '../host/units.ts';
import { type GitOptions, git, tryGit } from './run.ts';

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

/** What git lists for some revisions. Only `A...B` has a left side, which is A's. */
export interface Walk {
  left: Graph;
  right: Graph;
  /** With `--boundary`: those parents of the listed commits that are left out. */
  boundary: Graph;
}

export async function walk(commonDir: string, args: string[], options: GitOptions): Promise<Walk> {
  const listing = await git(
    { commonDir },
    ['rev-list', '--no-commit-header', '--format=%m %H %T %P', ...args],
    options,
  );
  const found: Walk = { left: new Map(), right: new Map(), boundary: new Map() };
  for (const line of listing.split('\n')) {
    const [mark, id, tree = '', ...parents] = line.trim().split(' ');
    if (id) found[mark === '<' ? 'left' : mark === '-' ? 'boundary' : 'right'].set(id, { id, tree, parents });
  }
  return found;
}

export async function readGraph(commonDir: string, revisions: string[], flags: string[] = []): Promise<Graph> {
  return (await walk(commonDir, [...flags, '--stdin'], { input: asLines(revisions) })).right;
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

/** The parents of these commits that the graph lacks. */
export function edgeOf(graph: Graph, commits: Commit[]): Set<string> {
  return new Set(commits.flatMap(({ parents }) => parents.filter((parent) => !graph.has(parent))));
}

export function branchingOf(commit: string, own: Commit[], fork: Commit): Branching {
  return { commit, tree: own[0]?.tree ?? '', fork: fork.id, forkTree: fork.tree, own };
}

/** Sorts `commits` into ancestors of `tip` and branches off its history. One that shares no history is neither. */
export async function branchings(
  commonDir: string,
  commits: string[],
  tip: string,
): Promise<{ merged: string[]; branches: Branching[] }> {
  const input = asLines([...commits, `^${tip}`]);
  const { right: graph, boundary } = await walk(commonDir, ['--boundary', '--stdin'], { input });
  const unmerged = commits.filter((commit) => graph.has(commit));
  const walked = unmerged.map((commit) => {
    const own = ancestry(graph, commit);
    return { commit, own, edge: edgeOf(graph, own) };
  });
  // A branch that has merged the base meets it in several places.
  const tangled = walked.filter(({ edge }) => edge.size > 1).map(({ commit }) => commit);
  const bases = await mergeBases(commonDir, tangled, tip);
  const branches = walked.flatMap(({ commit, own, edge }) => {
    const fork = boundary.get((edge.size > 1 ? bases.get(commit) : [...edge][0]) ?? '');
    return fork ? [branchingOf(commit, own, fork)] : [];
  });
  return { merged: commits.filter((commit) => !graph.has(commit)), branches };
}

/** What `tip` has taken since the earliest of these branches left it. */
export async function historySince(commonDir: string, tip: string, branches: Branching[]): Promise<Graph> {
  if (branches.length === 0) return new Map();
  const floor = await commonAncestor(commonDir, [...new Set(branches.map(({ fork }) => fork))]);
  return readGraph(commonDir, floor ? [tip, `^${floor}`] : [tip]);
}
