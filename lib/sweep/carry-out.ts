import { existsSync } from 'node:fs';
import { currentPresences } from '../evidence/presence.ts';
import { readHead } from '../git/checked-out.ts';
import { linkedWorktree } from '../git/repo.ts';
import { messageOf } from '../host/errors.ts';
import { plain } from '../host/text.ts';
import { type Decision, decider, type SweepContext } from './decide.ts';
import { finishRemoval, type Removal, removeWorktree } from './remove.ts';
import { discard, emptyTrash, exclusively, isUnfinished, listRescues, type Rescue } from './rescues.ts';
import { restoreRescue } from './restore.ts';

export interface Result extends Decision {
  removal?: Removal;
  failed?: boolean;
}

/** What became of a sweep or a restore that had been cut short. */
export interface Resumed {
  rescue: Rescue;
  removal?: Removal;
  error?: string;
}

export function resume(commonDir: string): Promise<Resumed[]> {
  return exclusively(commonDir, async () => {
    await emptyTrash(commonDir);
    const resumed: Resumed[] = [];
    for (const rescue of listRescues(commonDir).filter(isUnfinished)) {
      try {
        if (rescue.stage === 'sweeping') resumed.push({ rescue, removal: await finishRemoval(commonDir, rescue) });
        else resumed.push({ rescue: (await restoreRescue(commonDir, rescue)).rescue });
      } catch (error) {
        resumed.push({ rescue, error: plain(messageOf(error), 500) });
      }
    }
    return resumed;
  });
}

/** Decides again, on what is true now, and removes the worktree only if the answer is the same. */
async function recheckAndRemove(
  context: SweepContext,
  { worktree: planned, head, landing }: Decision,
): Promise<Result> {
  const target = { worktree: planned, head, landing };
  const worktree = linkedWorktree(planned.commonDir, planned.name);
  if (!worktree && !existsSync(planned.root)) return { ...target, action: 'remove', reason: 'already removed' };
  const keep = (reason: string): Result => ({ ...target, action: 'keep', reason });
  if (worktree?.root !== planned.root) return keep('it was moved after the plan was made');
  const now = await readHead(worktree.gitDir);
  if (now.commit !== head.commit || now.branch !== head.branch) return keep('its HEAD moved after the plan was made');
  const { decision, found } = await decider({ ...context, presences: await currentPresences(context.store) })(target);
  return found ? { ...decision, removal: await removeWorktree(decision, found) } : decision;
}

export function carryOut(context: SweepContext, planned: Decision): Promise<Result> {
  return exclusively(context.store.commonDir, () =>
    recheckAndRemove(context, planned).catch((error): Result => {
      const action = existsSync(planned.worktree.root) ? 'keep' : 'remove';
      return { ...planned, action, reason: `failed: ${plain(messageOf(error), 500)}`, failed: true };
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
