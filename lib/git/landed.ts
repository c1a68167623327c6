import { splitTips } from './base.ts';
import { type Branching, branchings, type Graph, historySince, newestOf } from './history.ts';
import { landedAsPatches } from './patches.ts';
import { type TrialMerges, withTrialMerges } from './trial-merges.ts';

/** `merged`: the base has the commit itself. `rewritten`: it has the same work in other commits. */
export type Landing = 'merged' | 'rewritten';

/** What comparing commits with a trunk found. A commit that is in neither map is unlanded and merges cleanly. */
export interface Comparison {
  landed: Map<string, Landing>;
  conflicts: Map<string, string[]>;
}

/**
 * Whether a clean merge, which gives `merged`, would change as many lines as the branch did. The base has then
 * lost that work, as by one commit that reverts a whole release. A new file that the base has renamed is not lost.
 */
async function isUndone(
  trials: TrialMerges,
  tip: string,
  { commit, fork }: Branching,
  merged: string,
): Promise<boolean> {
  const diff = async (...args: string[]): Promise<string[]> =>
    (await trials.git(['diff-tree', '-r', '-M', ...args])).split('\n');
  // A file counts for one besides its lines, since a binary one has none.
  const sizeOf = async (from: string, to: string): Promise<number> =>
    (await diff('--numstat', from, to))
      .flatMap((row) => [1, ...row.split('\t', 2).map((count) => Number(count) || 0)])
      .reduce((total, count) => total + count, 0);
  const [made, again] = await Promise.all([sizeOf(fork, commit), sizeOf(tip, merged)]);
  if (again < made) return false;
  const added = (await diff('--name-status', tip, merged)).filter((row) => row.startsWith('A\t'));
  const renames = added.length > 0 ? await diff('--name-status', '--diff-filter=R', commit, tip) : [];
  return !renames.some((line) => added.includes(`A\t${line.split('\t')[1]}`));
}

/** Cheapest test first: same tree, the merge adds nothing, the patches are there. Each takes all the branches at once. */
async function compareBranches(
  commonDir: string,
  tip: string,
  base: Graph,
  branches: Branching[],
  trials: TrialMerges,
): Promise<Comparison> {
  const landed = new Map<string, Landing>();
  let open = branches;
  const accept = (accepted: Branching[]): void => {
    for (const { commit } of accepted) landed.set(commit, 'rewritten');
    open = open.filter(({ commit }) => !landed.has(commit));
  };
  const tipTree = base.get(tip)?.tree;
  accept(open.filter(({ tree }) => tree === tipTree));
  const results = await trials.merge(open.map(({ commit }) => [tip, commit]));
  const merges = new Map(open.map(({ commit }, index) => [commit, results[index]]));
  accept(open.filter(({ commit }) => merges.get(commit)?.tree === tipTree));
  for (const branch of await landedAsPatches(commonDir, base, open, trials)) {
    const tree = merges.get(branch.commit)?.tree;
    if (!tree || !(await isUndone(trials, tip, branch, tree))) accept([branch]);
  }
  return { landed, conflicts: new Map(open.map(({ commit }) => [commit, merges.get(commit)?.conflicts ?? []])) };
}

/** Where a branch was before it merged the base, if it has since had just the base's files. */
function beforeMergingBase({ commit, tree, forkTree, own }: Branching): string | undefined {
  if (tree !== forkTree) return undefined;
  const graph = new Map(own.map((one) => [one.id, one.parents]));
  let at = commit;
  for (;;) {
    const [first, second] = graph.get(at) ?? [];
    if (!first || !second || graph.has(second)) return at === commit ? undefined : at;
    at = first;
  }
}

/** Looks for the work of branches off the history of `tip`. `known` is what it has taken since they left it. */
export async function compareWithTip(
  commonDir: string,
  tip: string,
  branches: Branching[],
  known?: Graph,
): Promise<Comparison> {
  // Commits that add up to no change leave nothing on the base to prove that they landed.
  const open = branches.filter(({ fork, tree, forkTree }) => fork !== tip && tree !== forkTree);
  const base = known ?? (await historySince(commonDir, tip, open));
  return withTrialMerges(commonDir, (trials) => compareBranches(commonDir, tip, base, open, trials));
}

/** Merging the base into work that it has squashed leaves no change to look for, so the work is sought without that merge. */
async function landedBeforeMerging(commonDir: string, tip: string, branches: Branching[]): Promise<Branching[]> {
  const earlier = branches.map(beforeMergingBase);
  const { landed } = await compareWithTrunks(
    commonDir,
    earlier.filter((commit) => commit !== undefined),
    [tip],
  );
  return branches.filter((_, index) => landed.has(earlier[index] ?? ''));
}

/**
 * A copy of a trunk that is merely behind another has no say: it may lack a revert, or the commit that resolved a
 * conflict. Copies that have diverged will be merged with each other, so a conflict with any of them counts.
 */
export async function compareWithTrunks(commonDir: string, commits: string[], tips: string[]): Promise<Comparison> {
  const { onBase, onDefault } = splitTips(tips);
  const found: Comparison = { landed: new Map(), conflicts: new Map() };
  const pending = (): string[] => [...new Set(commits)].filter((commit) => !found.landed.has(commit));
  for (const copies of [onBase, onDefault]) {
    for (const tip of pending().length > 0 ? await newestOf(commonDir, copies) : []) {
      if (pending().length === 0) break;
      const { merged, branches } = await branchings(commonDir, pending(), tip);
      for (const commit of merged) found.landed.set(commit, 'merged');
      const { landed, conflicts } = await compareWithTip(commonDir, tip, branches);
      for (const { commit } of await landedBeforeMerging(commonDir, tip, branches)) landed.set(commit, 'rewritten');
      for (const [commit, landing] of landed) found.landed.set(commit, landing);
      for (const [commit, files] of copies === onBase ? conflicts : [])
        found.conflicts.set(commit, [...(found.conflicts.get(commit) ?? []), ...files]);
    }
  }
  return found;
}
