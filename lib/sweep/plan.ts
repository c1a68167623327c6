import { type Head, headAmong } from '../git/checked-out.ts';
import { mapLimited } from '../host/async.ts';
import { messageOf } from '../host/errors.ts';
import { plain } from '../host/text.ts';
import { landingsOf } from '../worktrees/last-activity.ts';
import { type Decision, decider, type SweepContext } from './decide.ts';

export interface Plan {
  decisions: Decision[];
  /** Why it cannot be told what has landed. Age alone then nominates, and no branch is deleted. */
  unknownLanding?: string;
}

/** Writes nothing. */
export async function planSweep(context: SweepContext, onProgress: (done: number) => void): Promise<Plan> {
  const { repo, refs, config, all } = context;
  const targets = await mapLimited(all, 4, async (worktree) => ({
    worktree,
    // Examining it will fail too, and give the cause.
    head: await headAmong(refs, worktree).catch((): Head => ({})),
  }));
  const heads = targets.map(({ head }) => head);
  let unknownLanding: string | undefined;
  const landed = await landingsOf(repo, refs, config, heads).catch((error) => {
    unknownLanding = plain(messageOf(error), 300);
  });
  const decide = decider(context);
  let done = 0;
  const decisions = await mapLimited(targets, 4, async (target) => {
    const { decision } = await decide({ ...target, landing: landed?.get(target.head) });
    onProgress(++done);
    return decision;
  });
  return { decisions, unknownLanding };
}
