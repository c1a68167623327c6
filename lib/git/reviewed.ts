import { type Distance, distance } from './distance.ts';
import type { Repo } from './repo.ts';
import { type Standing, standing } from './standing.ts';

/** Who answers how commits stand to each other: git, or something that remembers what git said. */
export interface Comparer {
  distance(commit: string, against: string[]): Promise<Distance>;
  standing(commit: string, against: string[]): Promise<Standing>;
}

export const askingGit = ({ commonDir }: Pick<Repo, 'commonDir'>): Comparer => ({
  distance: (commit, against) => distance({ commonDir }, commit, against),
  standing: (commit, against) => standing({ commonDir }, commit, against),
});

/** Whether a reviewer has built on `commit` in the remote's copy of its branch, and that copy has landed. */
export async function hasLandedReviewed(
  comparer: Comparer,
  commit: string,
  against: string[],
  copy: string | undefined,
): Promise<boolean> {
  if (!copy || copy === commit || (await comparer.distance(commit, [copy])).ahead > 0) return false;
  return (await comparer.standing(copy, against)).landed;
}

/** How a branch's commit stands, given the remote's `copy` of that branch. */
export async function branchStanding(
  comparer: Comparer,
  commit: string,
  against: string[],
  copy: string | undefined,
): Promise<Standing> {
  const own = await comparer.standing(commit, against);
  const { ahead, behind, landed } = own;
  const isLanded = !landed && behind > 0 && (await hasLandedReviewed(comparer, commit, against, copy));
  return isLanded ? { ahead, behind, landed: true } : own;
}
