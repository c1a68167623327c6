import { baseTips, findBase, splitTips } from '../git/base.ts';
import { commitFacts, type Head, headAmong } from '../git/checked-out.ts';
import { mergedInto } from '../git/history.ts';
import type { LinkedWorktree } from '../git/repo.ts';
import { breathe, mapLimited, turnstile } from '../host/async.ts';
import { messageOf } from '../host/errors.ts';
import { plain } from '../host/text.ts';
import { keepingCaches } from '../worktrees/inventory.ts';
import { landingsOf } from '../worktrees/last-activity.ts';
import type { SweepContext } from './context.ts';
import { type Decision, decide, examine, hasWorktree, kept, type Target, type WorktreeTarget } from './decide.ts';
import { decideOnBranch, leftBySessions } from './loose-branches.ts';
import { type SpaceMeter, spaceHeld, spaceMeter } from './space.ts';
import { teardownOf } from './teardown.ts';
import { type Watch, watchOf } from './watch.ts';

export interface Plan {
  decisions: Decision[];
  /** Why it cannot be told what has landed. Age alone then nominates, and no branch is deleted. */
  unknownLanding?: string;
}

type Progress = (done: number) => void;

export async function targetAt({ refs }: SweepContext, worktree: LinkedWorktree): Promise<Target> {
  // Examining it will fail too, and give the cause.
  return { worktree, head: await headAmong(refs, worktree).catch((): Head => ({})) };
}

async function addLandings({ repo, refs, config }: SweepContext, targets: Target[]): Promise<void> {
  const heads = targets.map(({ head }) => head);
  const { onBase, onDefault } = splitTips(baseTips(findBase(refs, config)));
  const oldest = Math.min(Date.now(), ...targets.flatMap(({ tip }) => tip?.at ?? []));
  const [landed, merged] = await Promise.all([
    landingsOf(repo, refs, config, heads),
    mergedInto(repo.commonDir, [...onBase, ...onDefault], oldest),
  ]);
  for (const target of targets)
    Object.assign(target, { landing: landed.get(target.head), wasMerged: merged.has(target.head.commit ?? '') });
}

/** Examines the worktree, and returns what decides on it once its landing is known. */
async function prepare(
  context: SweepContext,
  watch: Watch,
  meter: SpaceMeter,
  target: WorktreeTarget,
): Promise<() => Promise<Decision>> {
  const { worktree } = target;
  const { stock: found, ...outside } = await examine(context, watch, target);
  const measure = found && meter(worktree, context.takes === 'named' ? keepingCaches(found) : found);
  // The lists of files are let go of, or the plan would hold those of every worktree at once.
  const stock = found && { hold: found.hold, activeAt: found.activeAt, uncommitted: found.uncommitted };
  return async () => {
    const space = measure ? await measure() : spaceHeld(worktree);
    const decision = { ...(await decide(context, watch, target, { ...outside, stock })), space };
    const teardown = decision.action === 'remove' ? await teardownOf(context, worktree) : undefined;
    if (!teardown?.unapproved) return { ...decision, runsTeardown: teardown !== undefined };
    return { ...kept(decision, teardown.unapproved), deletesBranch: false };
  };
}

/** Writes nothing. The worktrees are examined while git works out what has landed. */
export async function planFor(context: SweepContext, targets: Target[], onProgress?: Progress): Promise<Plan> {
  const { commonDir } = context.repo;
  const tips = await commitFacts(
    commonDir,
    targets.map(({ head }) => head),
  );
  for (const target of targets) target.tip = tips.get(target.head.commit);
  const landing = addLandings(context, targets).then(
    () => undefined,
    (error) => plain(messageOf(error), 300),
  );
  const unknown = (target: Target, error: unknown): Decision =>
    kept(target, `unknown: ${plain(messageOf(error), 300)}`);
  const [watch, meter] = [watchOf(context), spaceMeter(commonDir)];
  let done = 0;
  const inTurn = turnstile();
  const prepared = await mapLimited(targets, 4, async (target) => {
    // One worktree to each round of the event loop, so that git's next step does not wait for several.
    await inTurn(breathe);
    const finish = hasWorktree(target)
      ? await prepare(context, watch, meter, target).catch((error) => () => Promise.reject(error))
      : () => decideOnBranch(context, target);
    if (target.worktree) onProgress?.(++done);
    return () => finish().catch((error) => unknown(target, error));
  });
  const unknownLanding = await landing;
  return { decisions: await mapLimited(prepared, 4, (finish) => finish()), unknownLanding };
}

/** Every linked worktree, and those loose branches that are to go. */
export async function planSweep(context: SweepContext, onProgress: Progress): Promise<Plan> {
  const worktrees = await mapLimited(context.all, 4, (worktree) => targetAt(context, worktree));
  const plan = await planFor(context, [...worktrees, ...(await leftBySessions(context))], onProgress);
  return { ...plan, decisions: plan.decisions.filter(({ worktree, action }) => worktree || action === 'remove') };
}
