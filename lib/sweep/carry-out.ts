import { existsSync } from 'node:fs';
import { currentPresences } from '../evidence/presence.ts';
import { headAmong } from '../git/checked-out.ts';
import { currentRefs } from '../git/refs.ts';
import { linkedWorktree, linkedWorktrees } from '../git/repo.ts';
import { mapLimited } from '../host/async.ts';
import { coalesce } from '../host/coalesce.ts';
import { messageOf } from '../host/errors.ts';
import { memo } from '../host/memo.ts';
import { plain } from '../host/text.ts';
import { keepingCaches } from '../worktrees/inventory.ts';
import { takeStock } from '../worktrees/last-activity.ts';
import type { SweepContext } from './context.ts';
import { type Decision, decide, examine, hasWorktree, kept, type WorktreeTarget } from './decide.ts';
import { decideOnBranch } from './loose-branches.ts';
import { finishRemoval, type Removal, removeBranch, removeWorktree } from './remove.ts';
import { discard, emptyTrash, exclusively, isUnfinished, listRescues, type Rescue } from './rescues.ts';
import { restoreRescue } from './restore.ts';
import { teardownOf } from './teardown.ts';
import { binding, type Watch, watchOf } from './watch.ts';

export interface Result extends Decision {
  removal?: Removal;
  failed?: boolean;
}

/** What became of a sweep or a restore that had been cut short. */
export interface Resumed {
  rescue: Rescue;
  removal?: Removal;
  restored?: boolean;
  error?: string;
}

/** Removals that run side by side share git's processes and the disk's flushes. Their lists of files are in memory. */
const AT_ONCE = { removals: 25, files: 100_000 };

export function resume(commonDir: string): Promise<Resumed[]> {
  return exclusively(commonDir, async () => {
    await emptyTrash(commonDir);
    const resumed: Resumed[] = [];
    for (const rescue of listRescues(commonDir).filter(isUnfinished)) {
      try {
        if (rescue.stage === 'sweeping') resumed.push({ rescue, removal: await finishRemoval(commonDir, rescue) });
        else resumed.push({ rescue: (await restoreRescue(commonDir, rescue)).rescue, restored: true });
      } catch (error) {
        resumed.push({ rescue, error: plain(messageOf(error), 500) });
      }
    }
    return resumed;
  });
}

/** The sessions, the worktrees and the processes as they are now. */
type Look = () => Promise<{ context: SweepContext; watch: Watch }>;

/** Decides again, on what is true now, and removes the worktree only if the answer is the same. */
async function recheckAndRemove(look: Look, planned: Decision & WorktreeTarget): Promise<Result> {
  const { worktree, head, tip, landing, wasMerged, space } = planned;
  const target = { worktree, head, tip, landing, wasMerged, space };
  const [{ context, watch }, refs] = await Promise.all([look(), currentRefs(worktree.commonDir)]);
  const onRecord = linkedWorktree(worktree.commonDir, worktree.name);
  if (!onRecord && !existsSync(worktree.root)) return { ...target, action: 'remove', reason: 'already removed' };
  if (onRecord?.root !== worktree.root) return kept(target, 'it was moved after the plan was made');
  const now = await headAmong(refs, worktree);
  if (now.commit !== head.commit || now.branch !== head.branch)
    return kept(target, 'its HEAD moved after the plan was made');
  const examined = await examine(context, watch, target);
  const decision = await decide(context, watch, target, examined);
  if (decision.action === 'keep') return decision;

  let { stock } = examined;
  const teardown = await teardownOf(context, worktree);
  if (teardown) {
    const failure = await teardown.run();
    if (failure) return { ...kept(target, failure), failed: true };
    stock = await takeStock(worktree, tip);
    if (stock.hold) return kept(target, stock.hold);
  }
  const lastCheck = async (): Promise<string | undefined> => {
    const { watch: latest } = await look();
    return binding(context, await latest.holdOf(worktree), landing) ?? latest.openFileIn(worktree);
  };
  const inventory = stock && context.takes === 'named' ? keepingCaches(stock) : stock;
  const removal = await removeWorktree({ ...decision, worktree }, inventory, lastCheck);
  return typeof removal === 'string' ? kept(target, removal) : { ...decision, removal };
}

async function recheckAndDelete(look: Look, planned: Decision): Promise<Result> {
  const { head, tip, landing, wasMerged } = planned;
  const target = { head, tip, landing, wasMerged };
  const { context } = await look();
  const { commonDir } = context.repo;
  const now = (await currentRefs(commonDir)).tips.get(`refs/heads/${head.branch}`);
  if (!now) return { ...target, action: 'remove', reason: 'already removed' };
  const decision = await decideOnBranch(context, target);
  if (decision.action === 'keep') return decision;
  const removal = now === head.commit ? await removeBranch(commonDir, head) : undefined;
  return removal ? { ...decision, removal } : kept(target, 'it moved or was checked out after the plan was made');
}

/** Moves each worktree and branch into a rescue, unless it has changed since the plan. The results keep their order. */
export function carryOut(
  context: SweepContext,
  doomed: Decision[],
  onResult?: (result: Result) => void,
): Promise<Result[]> {
  const { commonDir } = context.repo;
  const look: Look = coalesce<void, Awaited<ReturnType<Look>>>(async () => {
    const presences = await currentPresences(context.store);
    const now = { ...context, presences, all: linkedWorktrees(commonDir), leaving: [] };
    return { context: now, watch: watchOf(now) };
  });
  const largest = Math.max(1, ...doomed.map(({ space }) => space?.files ?? 0));
  // Teardowns take turns, since they may share a database or a port.
  const width = doomed.some(({ runsTeardown }) => runsTeardown)
    ? 1
    : Math.min(AT_ONCE.removals, Math.ceil(AT_ONCE.files / largest));
  // A worktree may have been named twice, by its path and by its branch.
  const attempts = memo<Promise<Result>>();
  return exclusively(commonDir, () =>
    mapLimited(doomed, width, async (planned) => {
      const attempt = attempts(planned.worktree?.gitDir ?? `${planned.head.branch}`, () =>
        hasWorktree(planned) ? recheckAndRemove(look, planned) : recheckAndDelete(look, planned),
      );
      const result = await attempt.catch((error): Result => {
        const action = planned.worktree && !existsSync(planned.worktree.root) ? 'remove' : 'keep';
        return { ...planned, action, reason: `failed: ${plain(messageOf(error), 500)}`, failed: true };
      });
      onResult?.(result);
      return result;
    }),
  );
}

/** Deletes those of the rescues that are still as they were listed, and returns them. */
export function purge(commonDir: string, listed: Rescue[]): Promise<Rescue[]> {
  return exclusively(commonDir, async () => {
    await emptyTrash(commonDir);
    const ids = new Set(listed.map(({ id }) => id));
    const doomed = listRescues(commonDir).filter((rescue) => !isUnfinished(rescue) && ids.has(rescue.id));
    for (const rescue of doomed) await discard(commonDir, rescue);
    return doomed;
  });
}
