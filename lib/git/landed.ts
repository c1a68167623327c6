import { countCommits, git, gitBytes, tryGit, type Where } from './run.ts';

export interface Distance {
  ahead: number;
  behind: number;
}

export interface Standing extends Distance {
  /** Whether the base holds all of the commit's work: as an ancestor, rebased or squashed. */
  landed: boolean;
}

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

async function patchIds(where: Where, input: string): Promise<string[]> {
  if (!input.trim()) return [];
  const diff = ['diff-tree', '--stdin', '-p', '-r', '--full-index', '--no-renames', '--no-ext-diff', '--no-textconv'];
  const patches = await gitBytes(where, diff, { input: `${input}\n` });
  // --verbatim: by default a change of indentation alone would pass for the same patch.
  const ids = await git(where, ['patch-id', '--verbatim'], { input: patches });
  return ids.split('\n').flatMap((line) => line.split(' ')[0] || []);
}

/** Whether the base has had the branch's whole diff as one commit, or each of its commits as one. */
async function patchesLanded(where: Where, commit: string, tip: string, fork: string, paths: string): Promise<boolean> {
  const [candidates, own] = await Promise.all([
    git(where, ['rev-list', '--no-merges', '--full-history', '--stdin'], {
      input: `${tip}\n^${commit}\n--\n${paths}\n`,
      env: { GIT_LITERAL_PATHSPECS: '1' },
    }),
    git(where, ['rev-list', '--parents', commit, `^${tip}`, '--']),
  ]);
  const onBase = new Set(await patchIds(where, candidates));
  if (onBase.size === 0) return false;
  const allOnBase = (ids: string[]): boolean => ids.length > 0 && ids.every((id) => onBase.has(id));
  if (allOnBase(await patchIds(where, `${commit} ${fork}`))) return true;
  // A merge can carry changes of its own, which no patch accounts for.
  if (own.split('\n').some((line) => line.split(' ').length !== 2)) return false;
  const ids = await patchIds(where, own);
  // The same patch twice (change, revert, change again) could be matched by the base's one copy.
  return new Set(ids).size === ids.length && allOnBase(ids);
}

/** Cheapest test first: same tree, the merge adds nothing, patch ids. */
async function contentLanded(where: Where, commit: string, tip: string): Promise<boolean> {
  const fork = (await tryGit(where, ['merge-base', commit, tip])).stdout.toString().trim();
  if (!fork || fork === tip) return false;
  const trees = await git(where, ['rev-parse', ...[commit, tip, fork].map((id) => `${id}^{tree}`)]);
  const [ownTree, tipTree, forkTree] = trees.split('\n');
  // Commits that add up to no change leave nothing on the base to prove that they landed.
  if (ownTree === forkTree) return false;
  if (ownTree === tipTree) return true;
  const merged = await tryGit(where, ['merge-tree', '--write-tree', '--no-messages', tip, commit]);
  if (merged.code === 0) return merged.stdout.toString().trim() === tipTree;
  const paths = await git(where, ['diff-tree', '-r', '-z', '--name-only', '--no-renames', fork, commit]);
  return patchesLanded(where, commit, tip, fork, paths.split('\0').filter(Boolean).join('\n'));
}

export async function standing(where: Where, commit: string, tips: string[]): Promise<Standing> {
  const { ahead, behind } = await distance(where, commit, tips);
  let landed = ahead === 0;
  if (behind > 0) for (const tip of tips) landed ||= await contentLanded(where, commit, tip);
  return { ahead, behind, landed };
}
