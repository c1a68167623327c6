import { type LinkedWorktree, linkedWorktrees } from '../git/repo.ts';
import { mapLimited } from '../host/async.ts';
import { counted } from '../host/text.ts';
import { DAY, formatDuration } from '../host/units.ts';
import type { Check, Context } from './check.ts';
import { holdFinder } from './held.ts';
import { IDLE_AFTER, lastSign } from './idle.ts';
import { loadVerdicts, saveVerdicts, type Verdict } from './verdicts.ts';

/** A worktree that looks idle from outside. */
interface Nominee {
  worktree: LinkedWorktree;
  sign: number;
  inReview: boolean;
  verdict?: Verdict;
}

/** What one start or end may spend on examining: so many that are new, so many again, and so long in all. */
const BUDGET = { fresh: 12, again: 2, time: 500 };

async function nominate(context: Context, cutoff: number): Promise<Nominee[]> {
  const all = linkedWorktrees(context.repo.commonDir);
  const holdOf = holdFinder(context, context.repo, all);
  const nominees: Nominee[] = [];
  for (const worktree of all) {
    const sign = lastSign(context, worktree, cutoff);
    if (sign > cutoff) continue;
    const hold = await holdOf(worktree);
    if (!hold || hold.untilLanded) nominees.push({ worktree, sign, inReview: hold !== undefined });
  }
  return nominees;
}

/** Those never examined, then those examined longest ago. One that was active is so until its time runs out. */
function due(nominees: Nominee[], cutoff: number): Nominee[] {
  const again = nominees
    .filter(({ verdict }) => verdict && verdict.activeAt <= cutoff && !(verdict.slow && Date.now() - verdict.at < DAY))
    .sort((a, b) => (a.verdict?.at ?? 0) - (b.verdict?.at ?? 0));
  return [...nominees.filter(({ verdict }) => !verdict).slice(0, BUDGET.fresh), ...again.slice(0, BUDGET.again)];
}

async function judge({ repo, refs, config }: Context, nominees: Nominee[], time: number): Promise<void> {
  if (nominees.length === 0) return;
  const { examine, landingsOf, headAmong } = await import('./examine.ts');
  const deadline = Date.now() + time;
  await mapLimited(nominees, 4, async (nominee) => {
    const { worktree, sign, inReview } = nominee;
    const at = Date.now();
    if (at > deadline) return;
    try {
      const head = await headAmong(refs, worktree);
      const awaited = inReview && !(await landingsOf(repo, refs, config, [head])).get(head);
      const found = awaited ? undefined : await examine(worktree, head, at + time);
      nominee.verdict = {
        at,
        sign,
        activeAt: found?.activeAt ?? 0,
        held: !found || !!found.hold,
        slow: found?.partial,
      };
    } catch {
      // One that cannot be seen in full is held. Sweep's plan gives the cause.
      nominee.verdict = { at, sign, activeAt: 0, held: true };
    }
  });
}

async function idleWorktrees(context: Context, cutoff: number, timeout: number): Promise<LinkedWorktree[]> {
  const { store } = context;
  const nominees = await nominate(context, cutoff);
  if (nominees.length === 0) return [];
  const known = loadVerdicts(store);
  for (const nominee of nominees) {
    const verdict = known.get(nominee.worktree.name);
    if (verdict?.sign === nominee.sign) nominee.verdict = verdict;
  }
  if (store.mode === 'read') await judge(context, nominees, timeout / 3);
  else {
    await judge(context, due(nominees, cutoff), BUDGET.time);
    saveVerdicts(
      store,
      new Map(nominees.flatMap(({ worktree, verdict }) => (verdict ? [[worktree.name, verdict]] : []))),
    );
  }
  // Until its turn comes, one that looks idle from outside counts as idle.
  return nominees
    .filter(({ verdict, inReview }) => (verdict ? !verdict.held && verdict.activeAt <= cutoff : !inReview))
    .map(({ worktree }) => worktree);
}

export const worktrees: Check = {
  name: 'worktrees',
  keys: ['max', 'maxAge'],
  machineWide: () => true,
  async run(context, { max = 0, maxAge = IDLE_AFTER, timeout }) {
    const idle = await idleWorktrees(context, Date.now() - maxAge, timeout);
    if (idle.length <= max) return {};
    return {
      finding: {
        count: idle.length,
        limit: max,
        summary: `${counted(idle.length, 'worktree')} idle for over ${formatDuration(maxAge)} (limit ${max})`,
        items: idle.map(({ root }) => root),
        remedy: '`git gate sweep` shows what can go with nothing lost; add `--yes` to do it.',
      },
    };
  },
};
