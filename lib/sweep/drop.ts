import type { Workspace } from '../config/workspace.ts';
import { baseTips, findBase } from '../git/base.ts';
import { branchesInUse } from '../git/branch.ts';
import { distance } from '../git/distance.ts';
import { isLinked, isVisible, type Repo } from '../git/repo.ts';
import { counted, quoted } from '../host/text.ts';
import { type SweepContext, sweepContext } from './context.ts';
import { type Decision, kept, type Target } from './decide.ts';
import { planFor, targetAt } from './plan.ts';

/** A worktree, whose files need not be there, or a branch. A branch that is checked out stands for its worktree. */
export type Droppable = { worktree: Pick<Repo, 'gitDir' | 'commonDir'> } | { branch: string };

export interface DropDecision extends Decision {
  /** What only the rescue would then have, such as `2 commits that have not landed`. */
  losses: string[];
}

export interface DropPlan {
  /** Pass it to `carryOut`, with the decisions to remove. */
  context: SweepContext;
  /** One for each thing named, in order. `keep` is a refusal, and `reason` says why. */
  decisions: DropDecision[];
}

/** The target, or why there is none. */
async function targetOf(context: SweepContext, linked: Target[], named: Droppable): Promise<Target | string> {
  if ('worktree' in named) {
    const found = linked.find(({ worktree }) => worktree?.gitDir === named.worktree.gitDir);
    return found ?? (isLinked({ root: '', ...named.worktree }) ? 'git has no such worktree' : 'the main worktree');
  }
  const { branch } = named;
  const commit = context.refs.tips.get(`refs/heads/${branch}`);
  const found = linked.find(({ head }) => head.branch === branch);
  if (found || !commit) return found ?? `there is no branch ${quoted(branch)}`;
  const isInUse = (await branchesInUse(context.repo.commonDir)).has(branch);
  return isInUse ? 'the main worktree, a rebase or a bisect has this branch' : { head: { branch, commit } };
}

async function lossesOf({ repo, refs, config }: SweepContext, decision: Decision): Promise<string[]> {
  const { action, worktree, head, landing, deletesBranch, uncommitted } = decision;
  if (action === 'keep') return [];
  const unlanded = async (commit: string): Promise<string> => {
    const tips = baseTips(findBase(refs, config), head.branch);
    const { ahead } = await distance({ commonDir: repo.commonDir }, commit, tips);
    return `${counted(ahead, 'commit that has', 'commits that have')} not landed`;
  };
  const losesCommit = !landing && (deletesBranch || !head.branch);
  return [
    head.commit && losesCommit && (await unlanded(head.commit).catch(() => 'commits that may not have landed')),
    uncommitted,
    worktree && !isVisible(worktree) && "git's record of a worktree whose files are not there",
  ].filter((loss) => typeof loss === 'string');
}

/**
 * What putting these away would take, landed or not and dirty or not. It writes nothing. `leaving` is the processes
 * that the caller will end before it carries the plan out.
 */
export async function planDrop(workspace: Workspace, named: Droppable[], leaving?: number[]): Promise<DropPlan> {
  const context = await sweepContext(workspace, { takes: 'named', leaving });
  const linked = await Promise.all(context.all.map((worktree) => targetAt(context, worktree)));
  const found = await Promise.all(named.map((one) => targetOf(context, linked, one)));
  const targets = found.filter((target) => typeof target !== 'string');
  const planned = (await planFor(context, targets)).decisions;
  const decisions = found.map((target) => (typeof target === 'string' ? kept({ head: {} }, target) : planned.shift()));
  return {
    context,
    decisions: await Promise.all(
      decisions.filter((it) => it !== undefined).map(async (it) => ({ ...it, losses: await lossesOf(context, it) })),
    ),
  };
}
