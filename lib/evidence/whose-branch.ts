import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Base, type BaseSettings, baseTips, findBase } from '../git/base.ts';
import { branchesInUse } from '../git/branch.ts';
import { commitFacts, headAmong } from '../git/checked-out.ts';
import { makesCommit, makingOfHead, type ReflogEntry, readReflog } from '../git/reflog.ts';
import { BRANCHES, localBranches, type Refs, remoteTip, remoteTips } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { askingGit, branchStanding } from '../git/reviewed.ts';
import { countCommits } from '../git/run.ts';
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

export interface Branch {
  name: string;
  commit: string;
}

/** A branch with commits that a session made, and that have not landed. */
export interface UnlandedBranch extends Branch {
  commits: number;
  owner: Owner;
}

interface Clone {
  repo: Repo;
  refs: Refs;
  config: BaseSettings;
}

const hasReftable = (commonDir: string): boolean => existsSync(join(commonDir, 'reftable'));

function baseOf({ refs, config }: Clone): Base | undefined {
  try {
    return findBase(refs, config);
  } catch {
    // With no base, nothing has landed.
    return undefined;
  }
}

/** The local branches that may have moved since `time`, other than this one and the trunks, that `accepts` takes. */
async function movedSince(clone: Clone, time: number, accepts: (branch: Branch) => boolean): Promise<Branch[]> {
  const {
    refs,
    repo: { commonDir },
  } = clone;
  const since = time - SECOND;
  const base = baseOf(clone);
  const apart = [refs.branch, base?.branch, base?.defaultBranch?.branch];
  const matters = (branch: Branch): boolean =>
    !apart.includes(branch.name) && branch.commit !== base?.local && accepts(branch);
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

type Matters = (owner: Owner, branch: Branch) => boolean | Promise<boolean>;

/** Of these branches, those with commits that have not landed and that the revisions `inSight` do not reach. */
async function unlandedAmong(
  clone: Clone,
  timeline: Timeline,
  branches: Branch[],
  matters: Matters,
  inSight: string[],
): Promise<UnlandedBranch[]> {
  const { commonDir } = clone.repo;
  const base = baseOf(clone);
  const histories = once(() => headHistories(commonDir, clone.refs));
  const found = await mapLimited(branches, 4, async (branch) => {
    const { name, commit } = branch;
    const owner = await ownerOf(commonDir, branch, timeline, await histories());
    if (!owner || !(await matters(owner, branch))) return [];
    const commits = await countCommits({ commonDir }, [
      commit,
      '--not',
      ...inSight,
      ...(base?.local ? [base.local] : []),
    ]);
    const copy = remoteTip(clone.refs, clone.config.remote, name);
    const isLanded =
      commits === 0 ||
      (base && (await branchStanding(askingGit({ commonDir }), commit, baseTips(base, name), copy)).landed);
    return isLanded ? [] : [{ ...branch, commits, owner }];
  });
  return found.flat();
}

/** The other branches on which sessions have work to land, whether or not a remote or a worktree has them. */
export async function unlandedBranches(clone: Clone, timeline: Timeline, matters: Matters): Promise<UnlandedBranch[]> {
  const moved = await movedSince(clone, timeline.beganAt(), () => true);
  return unlandedAmong(clone, timeline, moved, matters, clone.refs.head ? [clone.refs.head] : []);
}

/** Those that are stranded: no worktree and no remote has their commits. Where there are none, this starts no process. */
export async function strandedBranches(clone: Clone, timeline: Timeline, matters: Matters): Promise<UnlandedBranch[]> {
  const { repo, refs } = clone;
  const { commonDir } = repo;
  const pushed = once(() => remoteTips(refs));
  const moved = await movedSince(clone, timeline.beganAt(), ({ commit }) => !pushed().has(commit));
  if (moved.length === 0) return [];
  const inUse = once(() => branchesInUse(commonDir));
  // With reftable each worktree's HEAD would take a process.
  const heads = hasReftable(commonDir)
    ? [...(await inUse())].map((name) => ({ commit: refs.tips.get(`refs/heads/${name}`) }))
    : await mapLimited(allWorktrees(commonDir), 4, (worktree) => headAmong(refs, worktree));
  const checkedOut = [...new Set(heads.flatMap(({ commit }) => commit ?? []))];
  const loose = moved.filter(({ commit }) => !checkedOut.includes(commit));
  const isLeft: Matters = async (owner, branch) => (await matters(owner, branch)) && !(await inUse()).has(branch.name);
  // Commits that a worktree has, as under a stacked branch, are in plain sight.
  return unlandedAmong(clone, timeline, loose, isLeft, ['--remotes', ...checkedOut]);
}

/** Whose the commit is that this worktree has checked out, if it was made there. */
export async function whoseHead(repo: Repo, timeline: Timeline): Promise<Owner | undefined> {
  const making = await makingOfHead(repo);
  return making && whoseMove(timeline, spanOf(making, objectFile(repo.commonDir, making.commit)), [repo]);
}
