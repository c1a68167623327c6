import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Base, type BaseSettings, baseTips, findBase } from '../git/base.ts';
import { branchesInUse } from '../git/branch.ts';
import { commitFacts, headAmong } from '../git/checked-out.ts';
import { type ReflogEntry, readReflog } from '../git/reflog.ts';
import { BRANCHES, localBranches, type Refs, remoteTips } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { countCommits } from '../git/run.ts';
import { standing } from '../git/standing.ts';
import { mapLimited, once } from '../host/async.ts';
import { readable, walk } from '../host/tree.ts';
import { SECOND } from '../host/units.ts';
import {
  allWorktrees,
  type HeadHistory,
  headHistories,
  leftIn,
  objectFile,
  spanOf,
  spanOfLatest,
  whoseMove,
} from './ref-moves.ts';
import type { Owner, Timeline } from './timeline.ts';

interface Branch {
  name: string;
  commit: string;
}

/** A branch that no worktree has, with commits that are on no remote and have not landed. */
export interface StrandedBranch extends Branch {
  commits: number;
  owner: Owner;
}

interface Clone {
  repo: Repo;
  refs: Refs;
  config: BaseSettings;
}

const hasReftable = (commonDir: string): boolean => existsSync(join(commonDir, 'reftable'));

/** As opposed to a move to a commit that was there already. */
const makesCommit = ({ message }: ReflogEntry): boolean =>
  /^(commit|cherry-pick|revert|am|rebase|merge|pull)\b/.test(message) &&
  !/: fast-forward$|\((start|abort)\)/i.test(message);

/** The local branches that no remote has as they are, and that may have moved since `time`. */
async function movedSince({ repo: { commonDir }, refs }: Clone, time: () => number): Promise<Branch[]> {
  const since = time() - SECOND;
  const pushed = once(() => remoteTips(refs));
  const matters = ({ name, commit }: Branch): boolean => name !== refs.branch && !pushed().has(commit);
  if (!hasReftable(commonDir)) {
    const logs = [...walk(`${commonDir}/logs/refs/heads`)].filter(
      ({ stats }) => stats.isFile() && stats.mtimeMs >= since,
    );
    return localBranches(refs, logs.map(({ path }) => BRANCHES + readable(path)).sort()).filter(matters);
  }
  const local = localBranches(refs).filter(matters);
  const facts = await commitFacts(commonDir, local);
  return local.filter(({ commit }) => (facts.get(commit)?.at ?? 0) >= since);
}

/** The session that made the branch's last commit. A person who has switched away from it since knows of it. */
async function ownerOf(
  commonDir: string,
  { name, commit }: Branch,
  timeline: Timeline,
  histories: HeadHistory[],
): Promise<Owner | undefined> {
  const madeIt = (move: ReflogEntry): boolean => move.commit === commit && makesCommit(move);
  const where = histories.find(({ moves }) => moves.some(madeIt));
  // A worktree that is removed takes its reflog along.
  const making = (where?.moves ?? (await readReflog({ commonDir }, `refs/heads/${name}`))).findLast(madeIt);
  if (!making) return undefined;
  const made = spanOf(making, objectFile(commonDir, commit));
  const owner = whoseMove(timeline, made, where ? [where.repo] : []);
  const leaving = where?.moves.find((move) => move.at >= making.at && leftIn(move) === name);
  if (!where || !leaving) return owner;
  const span = leaving === where.moves[0] ? spanOfLatest(leaving, where.repo, made[0]) : spanOf(leaving, '');
  return whoseMove(timeline, span, [where.repo]) && owner;
}

function baseOf({ refs, config }: Clone): Base | undefined {
  try {
    return findBase(refs, config);
  } catch {
    // With no base, nothing has landed.
    return undefined;
  }
}

/** The stranded branches of the sessions that `matters` accepts. Where there are none, this starts no process. */
export async function strandedBranches(
  clone: Clone,
  timeline: Timeline,
  matters: (owner: Owner, branch: string) => boolean,
): Promise<StrandedBranch[]> {
  const { repo, refs } = clone;
  const { commonDir } = repo;
  const base = baseOf(clone);
  const trunks = [base?.branch, base?.defaultBranch?.branch];
  const moved = (await movedSince(clone, timeline.beganAt)).filter(
    ({ name, commit }) => !trunks.includes(name) && commit !== base?.local,
  );
  if (moved.length === 0) return [];
  const inUse = once(() => branchesInUse(commonDir));
  // With reftable each worktree's HEAD would take a process.
  const heads = hasReftable(commonDir)
    ? [...(await inUse())].map((name) => ({ commit: refs.tips.get(`refs/heads/${name}`) }))
    : await mapLimited(allWorktrees(commonDir), 4, (worktree) => headAmong(refs, worktree));
  const checkedOut = [...new Set(heads.flatMap(({ commit }) => commit ?? []))];
  const histories = once(() => headHistories(commonDir, refs));
  const loose = moved.filter(({ commit }) => !checkedOut.includes(commit));
  const stranded = await mapLimited(loose, 4, async (branch) => {
    const { name, commit } = branch;
    const owner = await ownerOf(commonDir, branch, timeline, await histories());
    if (!owner || !matters(owner, name) || (await inUse()).has(name)) return [];
    // Commits that a worktree has, as under a stacked branch, are in plain sight.
    const inSight = [...checkedOut, ...(base?.local ? [base.local] : [])];
    const commits = await countCommits({ commonDir }, [commit, '--not', '--remotes', ...inSight]);
    if (commits === 0 || (base && (await standing({ commonDir }, commit, baseTips(base, name))).landed)) return [];
    return [{ ...branch, commits, owner }];
  });
  return stranded.flat();
}
