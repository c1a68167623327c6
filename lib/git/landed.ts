import { type Branching, branchings } from './history.ts';
import { mergeResults } from './merge-results.ts';
import { landedAsPatches } from './patches.ts';
import type { Repo } from './repo.ts';
import { countCommits, git, type Where } from './run.ts';

export interface Distance {
  ahead: number;
  behind: number;
}

export interface Standing extends Distance {
  /** Whether the base holds all of the commit's work: as an ancestor, rebased or squashed. */
  landed: boolean;
}

/** `merged`: the base has the commit itself. `rewritten`: it has the same work in other commits. */
export type Landing = 'merged' | 'rewritten';

/** Commits that `commit` has and no tip has, and the other way round. */
export async function distance(where: Where, commit: string, tips: string[]): Promise<Distance> {
  if (tips.length === 1) {
    if (tips[0] === commit) return { ahead: 0, behind: 0 };
    const counts = await git(where, ['rev-list', '--left-right', '--count', `${commit}...${tips[0]}`, '--']);
    const [ahead = 0, behind = 0] = counts.split('\t').map(Number);
    return { ahead, behind };
  }
  const [ahead, behind] = await Promise.all([
    countCommits(where, [commit, '--not', ...tips]),
    countCommits(where, [...tips, '--not', commit]),
  ]);
  return { ahead, behind };
}

/**
 * Those of `commits` that have landed on one of `tips`, and how. Cheapest test first: ancestor, same tree, the merge
 * adds nothing, patch ids. Each test takes all the commits at once, so the base's history is read once.
 */
export async function landings(
  { commonDir }: Pick<Repo, 'commonDir'>,
  commits: string[],
  tips: string[],
): Promise<Map<string, Landing>> {
  const landed = new Map<string, Landing>();
  for (const tip of tips) {
    const pending = [...new Set(commits)].filter((commit) => !landed.has(commit));
    if (pending.length === 0) break;
    const { tipTree, merged, branches } = await branchings(commonDir, pending, tip);
    for (const commit of merged) landed.set(commit, 'merged');

    // Commits that add up to no change leave nothing on the base to prove that they landed.
    let open = branches.filter(({ fork, tree, forkTree }) => fork !== tip && tree !== forkTree);
    const accept = (test: (branch: Branching, index: number) => boolean): void => {
      for (const { commit } of open.filter(test)) landed.set(commit, 'rewritten');
      open = open.filter(({ commit }) => !landed.has(commit));
    };
    accept(({ tree }) => tree === tipTree);
    const results = await mergeResults(
      commonDir,
      tip,
      open.map(({ commit }) => commit),
    );
    accept((_, index) => results[index] === tipTree);
    const patched = await landedAsPatches(commonDir, tip, open);
    accept((branch) => patched.includes(branch));
  }
  return landed;
}

export async function standing(repo: Pick<Repo, 'commonDir'>, commit: string, tips: string[]): Promise<Standing> {
  const { ahead, behind } = await distance(repo, commit, tips);
  const landed = ahead === 0 || (behind > 0 && (await landings(repo, [commit], tips)).has(commit));
  return { ahead, behind, landed };
}
