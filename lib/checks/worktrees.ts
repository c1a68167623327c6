import { isVisible, linkedWorktrees } from '../git/repo.ts';
import { readStatus } from '../git/status.ts';
import { mapLimited } from '../host/async.ts';
import { counted } from '../host/text.ts';
import { DAY, formatDuration } from '../host/units.ts';
import type { Check } from './check.ts';
import { holdFinder } from './held.ts';
import { isActiveSince, lastActivity } from './idle.ts';

export const IDLE_AFTER = 5 * DAY;

export const worktrees: Check = {
  name: 'worktrees',
  keys: ['max', 'maxAge'],
  machineWide: () => true,
  async run(context, { max = 0, maxAge = IDLE_AFTER }) {
    const cutoff = Date.now() - maxAge;
    const holdOf = holdFinder(context, context.repo);
    const nominees = linkedWorktrees(context.repo.commonDir).filter(
      (worktree) => !isActiveSince(context, worktree, cutoff) && isVisible(worktree),
    );
    const verdicts = await mapLimited(nominees, 4, async (worktree) => {
      const { changes } = await readStatus(worktree);
      return (await lastActivity(context, worktree, changes)) <= cutoff && !(await holdOf(worktree, changes));
    });
    const idle = nominees.filter((_, index) => verdicts[index]);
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
