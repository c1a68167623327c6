import { realpathSync } from 'node:fs';
import type { Config } from '../config/load-config.ts';
import type { Attendance } from '../evidence/presence.ts';
import { requireFullView } from '../evidence/presence.ts';
import { findBase } from '../git/base.ts';
import type { Head } from '../git/checked-out.ts';
import type { Landing } from '../git/landed.ts';
import { hasCommitted } from '../git/reflog.ts';
import { type Refs, remoteTip } from '../git/refs.ts';
import type { LinkedWorktree, Repo } from '../git/repo.ts';
import { once } from '../host/async.ts';
import { messageOf } from '../host/errors.ts';
import { isWithin } from '../host/files.ts';
import { platform } from '../host/processes.ts';
import { plain } from '../host/text.ts';
import { DAY, formatAge, formatDuration } from '../host/units.ts';
import { holdFinder } from '../worktrees/held.ts';
import { lastSign, sessionsIn } from '../worktrees/idle.ts';
import { type Stock, takeStock } from '../worktrees/last-activity.ts';
import type { Verdict } from '../worktrees/verdicts.ts';
import { type Space, spaceHeld, spaceOf } from './space.ts';

export interface SweepContext extends Attendance {
  /** The worktree that sweep runs in. */
  repo: Repo;
  all: LinkedWorktree[];
  config: Config;
  refs: Refs;
  olderThan: number;
  /** Whether uncommitted work may be rescued. Without it, such a worktree is kept. */
  rescue: boolean;
}

export interface Target {
  worktree: LinkedWorktree;
  head: Head;
  landing?: Landing;
}

export interface Decision extends Target {
  action: 'remove' | 'keep';
  reason: string;
  deletesBranch?: boolean;
  space?: Space;
  /** Absent if it was not examined. */
  verdict?: Verdict;
}

/** With `found` if the worktree is to go. */
export type Decider = (target: Target) => Promise<{ decision: Decision; found?: Stock }>;

/** How long a worktree whose work is over must have been idle. */
const FINISHED_AFTER = DAY;

/** Why its work is over, if it is. A new worktree is an ancestor of the base too, without having landed anything. */
async function finishedBy(
  { store, presences }: SweepContext,
  { worktree, head, landing }: Target,
): Promise<string | undefined> {
  const [last] = sessionsIn(store, presences, worktree).sort((a, b) => b.openedAt - a.openedAt);
  if (last?.state === 'awaiting' && last.declaration?.proposal === 'close' && !last.declaration.flaw)
    return 'declared close';
  if (landing !== 'merged') return landing && 'landed';
  for (const ref of ['HEAD', ...(head.branch ? [`refs/heads/${head.branch}`] : [])])
    if (await hasCommitted(worktree, ref)) return 'landed';
  return undefined;
}

/** A branch such as `develop` is on the remote, and is behind the base with no work of this worktree having landed. */
function isTrunk({ refs, config }: SweepContext, branch: string, workLanded: boolean): boolean {
  if (!workLanded && remoteTip(refs, config.remote, branch)) return true;
  const base = findBase(refs, config.remote, config.base);
  return ['main', 'master', base.branch, base.defaultBranch?.branch].includes(branch);
}

/** Decides on what is true now: the process table and the mounts are read once for each decider. */
export function decider(context: SweepContext): Decider {
  const holdOf = holdFinder(context, context.repo, context.all);
  const fullView = once(() => requireFullView(context.presences));
  const open = once(platform.openPaths);
  const sizes = new Map<string, number>();

  const decide: Decider = async ({ worktree, head, landing }) => {
    const known: Omit<Decision, 'action' | 'reason'> = { worktree, head, landing };
    const keep = (reason: string): { decision: Decision } => ({ decision: { ...known, action: 'keep', reason } });

    const hold = await holdOf(worktree);
    if (hold && !(hold.untilLanded && landing)) {
      known.space = spaceHeld(worktree);
      return keep(hold.reason);
    }
    const sign = lastSign(context, worktree);
    const found = await takeStock(worktree, head);
    known.space = await spaceOf(worktree, found, sizes);
    known.verdict = { at: Date.now(), sign, activeAt: found.activeAt, held: found.hold !== undefined };
    if (found.hold) return keep(found.hold);

    const activeAt = Math.max(sign, found.activeAt);
    const idle = Date.now() - Math.floor(activeAt);
    if (idle < 0) return keep('it has a file or a commit dated in the future');
    const finished = idle >= Math.min(FINISHED_AFTER, context.olderThan) && (await finishedBy(context, known));
    if (idle < context.olderThan && !finished) return keep(`active ${formatAge(activeAt)}`);
    if (found.uncommitted && !context.rescue) return keep(`${found.uncommitted}; --rescue saves that and removes it`);
    await fullView();
    const root = realpathSync.native(worktree.root);
    const user = (await open()).find(([pid, path]) => pid !== process.pid && isWithin(path, root));
    if (user) return keep(`process ${user[0]} has a file open in it`);

    const reasons = [
      finished,
      `idle for ${formatDuration(idle)}`,
      found.uncommitted && `${found.uncommitted} to rescue`,
    ];
    const deletesBranch =
      landing !== undefined && head.branch !== undefined && !isTrunk(context, head.branch, finished === 'landed');
    return {
      found,
      decision: { ...known, action: 'remove', reason: reasons.filter(Boolean).join(', '), deletesBranch },
    };
  };

  return (target) =>
    decide(target).catch((error) => ({
      decision: { ...target, action: 'keep', reason: `unknown: ${plain(messageOf(error), 300)}` },
    }));
}
