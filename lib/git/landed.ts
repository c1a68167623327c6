import { splitTips } from './base.ts';
import { type Branching, branchings, historySince, newestOf } from './history.ts';
import { readLoose } from './loose-objects.ts';
import { landedAsPatches } from './patches.ts';
import type { Repo } from './repo.ts';
import { git } from './run.ts';
import { type TrialMerges, withTrialMerges } from './trial-merges.ts';

export interface Distance {
  ahead: number;
  behind: number;
}

export interface Standing extends Distance {
  /** Whether the base or the default branch holds all of the commit's work: as an ancestor, rebased or squashed. */
  landed: boolean;
  /** The files in which the commit conflicts with the base. Absent if it merges or has landed. */
  conflicts?: string[];
}

/** `merged`: the base has the commit itself. `rewritten`: it has the same work in other commits. */
export type Landing = 'merged' | 'rewritten';

/** What comparing commits with a trunk found. A commit that is in neither map is unlanded and merges cleanly. */
export interface Comparison {
  landed: Map<string, Landing>;
  conflicts: Map<string, string[]>;
}

/** Past this many commits, git counts more quickly. */
const SHORT_BRANCH = 12;

/** The usual branch is a few new commits in a row on the base's tip. Nothing for any other. */
function commitsOnTop(commonDir: string, commit: string, tip: string | undefined): number | undefined {
  let at: string | undefined = commit;
  for (let count = 0; at && count <= SHORT_BRANCH; count++) {
    if (at === tip) return count;
    at = /^tree \w+\nparent (\w+)\nauthor /.exec(readLoose(commonDir, at) ?? '')?.[1];
  }
  return undefined;
}

/** Commits that `commit` has and no copy of the base has, and the other way round. */
export async function distance(where: Pick<Repo, 'commonDir'>, commit: string, tips: string[]): Promise<Distance> {
  const { onBase } = splitTips(tips);
  const onTop = onBase.length === 1 ? commitsOnTop(where.commonDir, commit, onBase[0]) : undefined;
  if (onTop !== undefined) return { ahead: onTop, behind: 0 };
  // Each range hides what the commit shares with one copy.
  const ranges = onBase.map((tip) => `${commit}...${tip}`);
  const counts = await git(where, ['rev-list', '--left-right', '--count', ...ranges, '--'], { blocking: true });
  const [ahead = 0, behind = 0] = counts.split('\t').map(Number);
  return { ahead, behind };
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

/**
 * Cheapest test first: ancestor, same tree, the merge adds nothing, the patches are there. Each test takes all the
 * commits at once, so the tip's history is read once.
 */
async function compareWithTip(
  commonDir: string,
  commits: string[],
  tip: string,
  trials: TrialMerges,
): Promise<Comparison> {
  const { merged, branches } = await branchings(commonDir, commits, tip);
  const landed = new Map(merged.map((commit): [string, Landing] => [commit, 'merged']));

  // Commits that add up to no change leave nothing on the base to prove that they landed.
  let open = branches.filter(({ fork, tree, forkTree }) => fork !== tip && tree !== forkTree);
  const base = await historySince(commonDir, tip, open);
  const tipTree = base.get(tip)?.tree;
  const accept = (accepted: Branching[]): void => {
    for (const { commit } of accepted) landed.set(commit, 'rewritten');
    open = open.filter(({ commit }) => !landed.has(commit));
  };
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
      const { landed, conflicts } = await withTrialMerges(commonDir, (trials) =>
        compareWithTip(commonDir, pending(), tip, trials),
      );
      for (const [commit, landing] of landed) found.landed.set(commit, landing);
      for (const [commit, files] of copies === onBase ? conflicts : [])
        found.conflicts.set(commit, [...(found.conflicts.get(commit) ?? []), ...files]);
    }
  }
  return found;
}

export function standingIn({ landed, conflicts }: Comparison, commit: string, counts: Distance): Standing {
  const files = landed.has(commit) ? [] : [...new Set(conflicts.get(commit))].sort();
  return { ...counts, landed: landed.has(commit), ...(files.length > 0 && { conflicts: files }) };
}

export async function standing(repo: Pick<Repo, 'commonDir'>, commit: string, tips: string[]): Promise<Standing> {
  const counts = await distance(repo, commit, tips);
  if (counts.ahead === 0) return { ...counts, landed: true };
  if (counts.behind === 0 && splitTips(tips).onDefault.length === 0) return { ...counts, landed: false };
  return standingIn(await compareWithTrunks(repo.commonDir, [commit], tips), commit, counts);
}
