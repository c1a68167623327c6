import { ancestry, asLines, type Branching, commonAncestor, readGraph } from './history.ts';
import { git, gitBytes } from './run.ts';

/** `COMMIT PARENT`: the change from the second to the first. */
type Step = string;

const DIFF = ['diff-tree', '--stdin', '--always', '-r', '--no-renames', '--ignore-submodules=none'];
const PATCH = ['-p', '--full-index', '--no-prefix', '--no-ext-diff', '--no-textconv'];

const commitOf = (step: Step): string => step.slice(0, step.indexOf(' '));

/** Each step's part of the output. Only the line that opens a part is a bare commit id. */
async function diffs(commonDir: string, steps: Step[], flags: string[]): Promise<string[]> {
  const output = await gitBytes({ commonDir }, [...DIFF, ...flags], { input: asLines(steps) });
  return output
    .toString('latin1')
    .split(/(?<=^|\n)[0-9a-f]{40,64}\n/)
    .slice(1);
}

/** The paths that each step changes, as one string. */
async function footprints(commonDir: string, steps: Step[]): Promise<Map<Step, string>> {
  const parts = await diffs(commonDir, steps, ['--name-status']);
  return new Map(steps.map((step, index) => [step, parts[index]?.replace(/^\w\t/gm, '') ?? '']));
}

async function patchIds(commonDir: string, steps: Step[], flags: string[] = []): Promise<Map<Step, string>> {
  const parts = await diffs(commonDir, steps, [...PATCH, ...flags]);
  // One commit can be in two steps, so each patch is labelled with its place in the list.
  const labelled = parts.map(
    (part, index) => `${String(index).padStart(commitOf(steps[0] ?? '').length, '0')}\n${part}`,
  );
  // --verbatim: by default a change of indentation alone would pass for the same patch.
  const ids = await git({ commonDir }, ['patch-id', '--verbatim'], { input: Buffer.from(labelled.join(''), 'latin1') });
  return new Map([...ids.matchAll(/^(\w+) (\d+)$/gm)].map(([, id = '', index]) => [steps[Number(index)] ?? '', id]));
}

/** The ways in which a branch can have been replayed: squashed into one commit, or commit by commit. */
function replaysOf({ commit, fork, own }: Branching): Step[][] {
  // A merge can carry changes of its own, which no patch accounts for.
  const isLinear = own.length > 1 && own.every(({ parents }) => parents.length === 1);
  return [[`${commit} ${fork}`], ...(isLinear ? [own.map(({ id, parents }) => `${id} ${parents[0]}`)] : [])];
}

/** The branches whose patches the base has taken since they forked, and has not reverted. */
export async function landedAsPatches(commonDir: string, tip: string, branches: Branching[]): Promise<Branching[]> {
  if (branches.length === 0) return [];
  const floor = await commonAncestor(commonDir, [...new Set(branches.map(({ fork }) => fork))]);
  const base = await readGraph(commonDir, floor ? [tip, `^${floor}`] : [tip]);
  const baseSteps = [...base.values()].flatMap(({ id, parents }) =>
    parents.length === 1 ? `${id} ${parents[0]}` : [],
  );
  const ownSteps = [...new Set(branches.flatMap(replaysOf).flat())];

  // Equal patches change the same paths, and paths cost far less to list.
  const paths = await footprints(commonDir, [...baseSteps, ...ownSteps]);
  const alike = (steps: Step[], others: Step[]): Step[] => {
    const known = new Set(others.map((step) => paths.get(step)));
    return steps.filter((step) => paths.get(step) && known.has(paths.get(step)));
  };
  const [candidates, suspects] = [alike(baseSteps, ownSteps), alike(ownSteps, baseSteps)];
  if (candidates.length === 0) return [];
  const [ids, reverseIds] = await Promise.all([
    patchIds(commonDir, [...candidates, ...suspects]),
    patchIds(commonDir, suspects, ['-R']),
  ]);
  const carriers = new Map<string | undefined, string[]>();
  for (const step of candidates.filter((candidate) => ids.has(candidate)))
    carriers.set(ids.get(step), [...(carriers.get(ids.get(step)) ?? []), commitOf(step)]);

  return branches.filter((branch) =>
    replaysOf(branch).some((replay) => {
      const steps = replay.filter((step) => paths.get(step));
      if (steps.length === 0 || !steps.every((step) => carriers.has(ids.get(step)))) return false;
      const inherited = new Set(ancestry(base, branch.fork).map(({ id }) => id));
      const copies = (id?: string): number => carriers.get(id)?.filter((commit) => !inherited.has(commit)).length ?? 0;
      const made = (id?: string): number => steps.filter((step) => ids.get(step) === id).length;
      // Net of reverts on both sides: change, revert, change again is not matched by a change and a revert.
      return steps.every((step) => {
        const [id, reverse] = [ids.get(step), reverseIds.get(step)];
        return copies(id) > 0 && copies(id) - copies(reverse) >= made(id) - made(reverse);
      });
    }),
  );
}
