import { type LinkedWorktree, linkedWorktrees } from '../../git/repo.ts';
import { mapLimited } from '../../host/async.ts';
import { listNames } from '../../host/files.ts';
import { counted } from '../../host/text.ts';
import { DAY, formatDuration } from '../../host/units.ts';
import { birthOf } from '../../store/identity.ts';
import { holdFinder } from '../../worktrees/held.ts';
import { IDLE_AFTER, lastSign } from '../../worktrees/idle.ts';
import { loadVerdicts, saveVerdicts, type Verdict } from '../../worktrees/verdicts.ts';
import type { Check, CheckContext } from '../check.ts';

/** A worktree that looks idle from outside. */
interface Nominee {
  worktree: LinkedWorktree;
  sign: number;
  inReview: boolean;
  verdict?: Verdict;
}

/** What one start or end may spend on examining: so many that are new, so many again, and so long in all. */
const BUDGET = { fresh: 12, again: 2, time: 500 };
/** With more nominees than this, examining stops as soon as the debt is certain: the rest only refines its count. */
const MANY = 8;

async function nominate(context: CheckContext, cutoff: number, maxAge: number): Promise<Nominee[]> {
  const { commonDir } = context.repo;
  const names = listNames(`${commonDir}/worktrees`);
  const firstBirth = Math.min(...names.map((name) => birthOf({ gitDir: `${commonDir}/worktrees/${name}` })));
  // A night's worktrees are all too young, which takes the least reading to see.
  if (firstBirth > cutoff) {
    if (names.length > 0) context.expiresAt(firstBirth + maxAge);
    return [];
  }
  const all = linkedWorktrees(commonDir);
  const holdOf = holdFinder(context, context.repo, all);
  const nominees: Nominee[] = [];
  for (const worktree of all) {
    const sign = lastSign(context, worktree, cutoff);
    if (sign > cutoff) {
      context.expiresAt(sign + maxAge);
      continue;
    }
    const hold = await holdOf(worktree);
    if (!hold || hold.waitsFor === 'review') nominees.push({ worktree, sign, inReview: hold !== undefined });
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

async function verdictOn({ repo, refs, config }: CheckContext, nominee: Nominee, time: number): Promise<Verdict> {
  const { takeStock, headAmong, commitFacts, landingsOf } = await import('../../worktrees/last-activity.ts');
  const { worktree, sign, inReview } = nominee;
  const held: Verdict = { at: Date.now(), sign, activeAt: 0, held: true };
  try {
    const head = await headAmong(refs, worktree);
    if (inReview && !(await landingsOf(repo, refs, config, [head])).get(head)) return held;
    const tip = (await commitFacts(repo.commonDir, [head])).get(head.commit);
    const { activeAt, hold, partial } = await takeStock(worktree, tip, held.at + time);
    return { ...held, activeAt, held: hold !== undefined, slow: partial };
  } catch {
    // One that cannot be seen in full is held. Sweep's plan gives the cause.
    return held;
  }
}

async function idleWorktrees(
  context: CheckContext,
  maxAge: number,
  max: number,
  timeout: number,
): Promise<LinkedWorktree[]> {
  const { store } = context;
  const cutoff = Date.now() - maxAge;
  const nominees = await nominate(context, cutoff, maxAge);
  if (nominees.length === 0) return [];
  const known = loadVerdicts(store);
  for (const nominee of nominees) {
    const verdict = known.get(nominee.worktree.name);
    if (verdict?.sign === nominee.sign) nominee.verdict = verdict;
  }
  const isIdle = ({ verdict }: Nominee): boolean =>
    verdict !== undefined && !verdict.held && verdict.activeAt <= cutoff;

  const isThorough = store.readOnly;
  const stopsEarly = !isThorough && nominees.length > MANY;
  const time = isThorough ? timeout / 3 : BUDGET.time;
  let deadline = Date.now() + time;
  await mapLimited(isThorough ? nominees : due(nominees, cutoff), stopsEarly ? 1 : 4, async (nominee) => {
    if (Date.now() > deadline) return;
    nominee.verdict = await verdictOn(context, nominee, time);
    if (stopsEarly && nominees.filter(isIdle).length > max) deadline = 0;
  });
  if (!isThorough) saveVerdicts(store, nominees);
  // Until its turn comes, one that looks idle from outside counts as idle.
  return nominees
    .filter((nominee) => (nominee.verdict ? isIdle(nominee) : !nominee.inReview))
    .map(({ worktree }) => worktree);
}

export const worktrees: Check = {
  machineWide: () => true,
  async run(context, { max = 0, maxAge = IDLE_AFTER, timeout }) {
    const idle = await idleWorktrees(context, maxAge, max, timeout);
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
