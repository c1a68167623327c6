import { splitTips } from './base.ts';
import { bothSides, type Distance, distance, distanceOnTop } from './distance.ts';
import { ancestry, type Branching, branchingOf, edgeOf, type Walk, walk } from './history.ts';
import { type Comparison, compareWithTip, compareWithTrunks } from './landed.ts';
import type { Repo } from './repo.ts';

export interface Standing extends Distance {
  /** Whether the base or the default branch holds all of the commit's work: as an ancestor, rebased or squashed. */
  landed: boolean;
  /** The files in which the commit conflicts with the base. Absent if it merges or has landed. */
  conflicts?: string[];
}

/** More commits than this are counted by git, and listed only if that proves necessary. */
const MAX_LISTED = 2000;

async function listSides(commonDir: string, commit: string, copies: string[]): Promise<Walk | undefined> {
  const sides = await walk(commonDir, [`-n${MAX_LISTED}`, '--boundary', ...bothSides(commit, copies)], {
    blocking: true,
  });
  return sides.left.size + sides.right.size < MAX_LISTED ? sides : undefined;
}

/**
 * In the usual shape, one copy of the base holds the others, and the commit left it at one place. The two sides are
 * then all the history that a comparison needs. Nothing for any other shape.
 */
function simpleFork(
  { left, right, boundary }: Walk,
  commit: string,
  copies: string[],
): { tip: string; branch: Branching } | undefined {
  const own = ancestry(left, commit);
  const [fork, ...others] = [...edgeOf(left, own)].map((id) => boundary.get(id));
  const tip = copies.find((copy) => ancestry(right, copy).length === right.size);
  const isSimple = fork && others.length === 0 && edgeOf(right, [...right.values()]).has(fork.id);
  return tip && isSimple ? { tip, branch: branchingOf(commit, own, fork) } : undefined;
}

/** Whether the commit has just the files of a commit of the base that it has taken in. */
function addsNothing(sides: Walk | undefined, commit: string): boolean {
  return [...(sides?.boundary.values() ?? [])].some(({ tree }) => tree === sides?.left.get(commit)?.tree);
}

export function standingIn({ landed, conflicts }: Comparison, commit: string, counts: Distance): Standing {
  const files = landed.has(commit) ? [] : [...new Set(conflicts.get(commit))].sort();
  return { ...counts, landed: landed.has(commit), ...(files.length > 0 && { conflicts: files }) };
}

export async function standing(repo: Pick<Repo, 'commonDir'>, commit: string, tips: string[]): Promise<Standing> {
  const { commonDir } = repo;
  const { onBase, onDefault } = splitTips(tips);
  const onTop = distanceOnTop(commonDir, commit, onBase);
  const sides = onTop ? undefined : await listSides(commonDir, commit, onBase);
  const counts = sides
    ? { ahead: sides.left.size, behind: sides.right.size }
    : (onTop ?? (await distance(repo, commit, tips)));
  if (counts.ahead === 0) return { ...counts, landed: true };
  const isPlain = onDefault.length === 0 && !addsNothing(sides, commit);
  if (isPlain && counts.behind === 0) return { ...counts, landed: false };

  const simple = isPlain && sides && simpleFork(sides, commit, onBase);
  const comparison = simple
    ? await compareWithTip(commonDir, simple.tip, [simple.branch], sides.right)
    : await compareWithTrunks(commonDir, [commit], tips);
  return standingIn(comparison, commit, counts);
}
