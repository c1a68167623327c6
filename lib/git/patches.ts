import { groupBy } from '../host/groups.ts';
import { footprints, type Patch, parsePatch, patches, type Step, undoing } from './diffs.ts';
import { ancestry, type Branching, type Commit, type Graph } from './history.ts';
import type { TrialMerges } from './trial-merges.ts';

/** One way in which a branch can have been replayed on the base, with the base's commits that could be part of it. */
interface Replay {
  branch: Branching;
  isSquash: boolean;
  steps: Step[];
  /** For each step, the commits that the base has taken since the fork and that change the same paths. */
  alike: Commit[][];
}

const stepOf = ({ id, parents }: Commit): Step => `${id} ${parents[0]}`;

/** Squashed into one commit, or commit by commit. */
function stepsOf({ commit, fork, own }: Branching): Step[][] {
  // A merge can carry changes of its own, which no patch accounts for.
  const isLinear = own.length > 1 && own.every(({ parents }) => parents.length === 1);
  return [[`${commit} ${fork}`], ...(isLinear ? [own.map(stepOf)] : [])];
}

/** Equal patches change the same paths, and paths cost far less to list. */
async function possibleReplays(commonDir: string, base: Graph, branches: Branching[]): Promise<Replay[]> {
  const taken = [...base.values()].filter(({ parents }) => parents.length === 1);
  const paths = await footprints(commonDir, [...new Set([...taken.map(stepOf), ...branches.flatMap(stepsOf).flat()])]);
  const byPaths = groupBy(taken, (commit) => paths.get(stepOf(commit)) ?? '');
  return branches.flatMap((branch) => {
    const inherited = new Set(ancestry(base, branch.fork));
    return stepsOf(branch).flatMap((all, index) => {
      const steps = all.filter((step) => paths.get(step));
      const alike = steps.map((step) => (byPaths.get(paths.get(step) ?? '') ?? []).filter((it) => !inherited.has(it)));
      const isPossible = steps.length > 0 && alike.every(({ length }) => length > 0);
      return isPossible ? [{ branch, isSquash: index === 0, steps, alike }] : [];
    });
  });
}

/**
 * Whether the base has reverted `patch`, given the patches on the same paths that the base has `taken` and the branch
 * has `made`. Reverts count on both sides: change, revert, change again is not matched by a change and a revert.
 */
function isReverted(patch: Patch, taken: Patch[], made: Patch[]): boolean {
  if (taken.length === made.length && [...taken, ...made].every(({ text }) => text === patch.text)) return false;
  const edits = patch.edits();
  const times = (among: Patch[], wanted: string[]): number =>
    among.filter((it) => it.edits().length === wanted.length && it.edits().every((edit, at) => edit === wanted[at]))
      .length;
  // A patch that only moves lines has no edits, and neither has its revert.
  if (edits.length === 0) return times(taken, edits) > times(made, edits);
  const undone = undoing(edits);
  return times(taken, edits) - times(taken, undone) < times(made, edits) - times(made, undone);
}

/** The branches whose patches the base has taken since they forked, and has not reverted. */
export async function landedAsPatches(
  commonDir: string,
  base: Graph,
  branches: Branching[],
  trials: TrialMerges,
): Promise<Branching[]> {
  const replays = branches.length > 0 ? await possibleReplays(commonDir, base, branches) : [];
  if (replays.length === 0) return [];
  const wanted = replays.flatMap(({ steps, alike }) => [...steps, ...alike.flat().map(stepOf)]);
  const found = await patches(commonDir, [...new Set(wanted)]);
  const patchOf = (step: Step): Patch => found.get(step) ?? parsePatch('');
  const patchesOf = (commits: Commit[] = []): Patch[] => commits.map(stepOf).map(patchOf);

  const landed = new Set<Branching>();
  for (const { branch, steps, alike } of replays) {
    const made = steps.map(patchOf);
    const isTaken = (patch: Patch, index: number): boolean => {
      const taken = patchesOf(alike[index]);
      return taken.some(({ text }) => text === patch.text) && !isReverted(patch, taken, made);
    };
    if (made.every(isTaken)) landed.add(branch);
  }

  // A squash beside lines that the base had changed is another patch. Making that merge again proves it.
  const squashes = replays
    .filter(({ branch, isSquash }) => isSquash && !landed.has(branch))
    .flatMap(({ branch, steps: [step = ''], alike: [commits = []] }) => {
      const edits = new Set(patchOf(step).edits());
      const isLikely = (patch: Patch): boolean =>
        patch.edits().every((edit) => edits.has(edit)) && !isReverted(patch, patchesOf(commits), [patch]);
      return commits.filter((commit) => isLikely(patchOf(stepOf(commit)))).map((squash) => ({ branch, squash }));
    });
  const merges = await trials.merge(squashes.map(({ branch, squash }) => [squash.parents[0] ?? '', branch.commit]));
  for (const [index, { branch, squash }] of squashes.entries())
    if (merges[index]?.tree === squash.tree) landed.add(branch);
  return [...landed];
}
