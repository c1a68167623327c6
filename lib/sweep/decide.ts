import { findBase } from '../git/base.ts';
import type { CommitFacts, Head } from '../git/checked-out.ts';
import type { Landing } from '../git/landed.ts';
import { hasCommitted } from '../git/reflog.ts';
import { remoteTip } from '../git/refs.ts';
import type { LinkedWorktree } from '../git/repo.ts';
import { DAY, formatAge, formatDuration } from '../host/units.ts';
import type { Hold } from '../worktrees/held.ts';
import { lastSign, sessionsIn } from '../worktrees/idle.ts';
import { type Stock, takeStock } from '../worktrees/last-activity.ts';
import type { Verdict } from '../worktrees/verdicts.ts';
import type { SweepContext } from './context.ts';
import type { Space } from './space.ts';
import { binding, type Watch } from './watch.ts';

/** A worktree, or a branch that no worktree has. */
export interface Target {
  worktree?: LinkedWorktree;
  head: Head;
  tip?: CommitFacts;
  landing?: Landing;
  /** A merge commit brought its commit into the base. */
  wasMerged?: boolean;
}

export type WorktreeTarget = Target & { worktree: LinkedWorktree };

export interface Decision extends Target {
  action: 'remove' | 'keep';
  reason: string;
  deletesBranch?: boolean;
  /** Such as `3 uncommitted files`. */
  uncommitted?: string;
  runsTeardown?: boolean;
  space?: Space;
  /** Absent if it was not examined. */
  verdict?: Verdict;
}

/** What can be learnt of a worktree without knowing whether its work has landed. */
export interface Examined {
  hold?: Hold;
  sign: number;
  /** Absent if its files are not there, or if it is held whatever they are. */
  stock?: Pick<Stock, 'hold' | 'activeAt' | 'uncommitted'>;
}

/** How long a worktree or a branch whose work is over must have been idle. */
export const FINISHED_AFTER = DAY;

export const hasWorktree = <T extends Target>(target: T): target is T & WorktreeTarget => target.worktree !== undefined;

export const kept = (target: Target, reason: string): Decision => ({ ...target, action: 'keep', reason });

export async function examine(
  context: SweepContext,
  watch: Watch,
  { worktree, tip }: WorktreeTarget,
): Promise<Examined & { stock?: Stock }> {
  const hold = await watch.holdOf(worktree);
  if (hold?.waitsFor === 'files' || binding(context, hold, 'merged')) return { hold, sign: 0 };
  return { hold, sign: lastSign(context, worktree), stock: await takeStock(worktree, tip) };
}

async function committedHere({ repo }: SweepContext, { worktree, head }: Target): Promise<boolean> {
  if (worktree && (await hasCommitted(worktree, 'HEAD'))) return true;
  return head.branch !== undefined && hasCommitted(repo, `refs/heads/${head.branch}`);
}

/** The branches that work lands on. Nothing deletes them. */
export function isTrunk({ refs, config }: SweepContext, branch: string): boolean {
  const trunks = ['main', 'master'];
  try {
    const base = findBase(refs, config);
    return [...trunks, base.branch, base.defaultBranch?.branch].includes(branch);
  } catch {
    return trunks.includes(branch);
  }
}

/**
 * What has become of its commit. `landed`: it had work of its own, which has landed. `empty`: it is an ancestor of the
 * base only because it was cut from it. `lasting`: a trunk, or a branch such as `develop`, which the remote has and on
 * which no work was done here.
 */
export async function fateOf(
  context: SweepContext,
  target: Target,
): Promise<'landed' | 'empty' | 'lasting' | 'unlanded'> {
  const { refs, config } = context;
  const { branch } = target.head;
  if (!target.landing) return 'unlanded';
  if (branch && isTrunk(context, branch)) return 'lasting';
  if (target.landing === 'rewritten' || (await committedHere(context, target))) return 'landed';
  if (branch && remoteTip(refs, config.remote, branch)) return 'lasting';
  return target.wasMerged ? 'landed' : 'empty';
}

function declaredClose({ store, presences }: SweepContext, worktree: LinkedWorktree): boolean {
  const [last] = sessionsIn(store, presences, worktree).sort((a, b) => b.openedAt - a.openedAt);
  return last?.state === 'awaiting' && last.declaration?.proposal === 'close' && !last.declaration.flaw;
}

/** Whether the rules take a worktree that nothing holds. */
async function nominate(context: SweepContext, target: WorktreeTarget, activeAt: number): Promise<Decision> {
  const { takes, olderThan } = context;
  const { branch } = target.head;
  const fate = await fateOf(context, target);
  if (takes === 'named') {
    const deletesBranch = branch !== undefined && !isTrunk(context, branch);
    return { ...target, action: 'remove', reason: target.landing ? 'landed' : 'not landed', deletesBranch };
  }
  if (takes === 'landed' && fate !== 'landed')
    return kept(target, fate === 'unlanded' ? 'not landed' : 'it has no work of its own that landed');
  const idle = Date.now() - Math.floor(activeAt);
  if (idle < 0) return kept(target, 'it has a file or a commit dated in the future');
  const finished = declaredClose(context, target.worktree) ? 'declared close' : fate === 'landed' && 'landed';
  const wait = finished && takes === 'stale' ? Math.min(FINISHED_AFTER, olderThan) : olderThan;
  const hint = fate === 'landed' && takes === 'stale' ? '; it has landed, so --landed would take it now' : '';
  if (idle < wait) return kept(target, `active ${formatAge(activeAt)}${hint}`);
  return {
    ...target,
    action: 'remove',
    reason: `${finished ? `${finished}, ` : ''}idle for ${formatDuration(idle)}`,
    deletesBranch: branch !== undefined && (fate === 'landed' || fate === 'empty'),
  };
}

export async function decide(
  context: SweepContext,
  watch: Watch,
  target: WorktreeTarget,
  { hold, sign, stock }: Examined,
): Promise<Decision> {
  const held = binding(context, hold, target.landing);
  if (held) return kept(target, held);
  const { activeAt = 0, uncommitted } = stock ?? {};
  const known = {
    ...target,
    uncommitted,
    verdict: { at: Date.now(), sign, activeAt, held: stock?.hold !== undefined },
  };
  if (stock?.hold) return kept(known, stock.hold);
  const decision = await nominate(context, known, Math.max(sign, activeAt));
  if (decision.action === 'keep') return decision;
  if (uncommitted && !context.rescue) return kept(known, `${uncommitted}; --rescue saves that and removes it`);
  const inUse = await watch.openFileIn(target.worktree);
  if (inUse) return kept(known, inUse);
  return uncommitted ? { ...decision, reason: `${decision.reason}, ${uncommitted} to rescue` } : decision;
}
