import { ownedStashes } from '../../evidence/whose-stash.ts';
import { counted } from '../../host/text.ts';
import type { Check } from '../check.ts';
import { ownedFinding } from '../owned-finding.ts';

const counting = (count: number): string => counted(count, 'stash', 'stashes');

export const stashes: Check = {
  async run(context, { max = 0 }) {
    const { repo, refs, status, timeline, answersFor } = context;
    if ((await status()).stashes === 0) return {};
    const all = await ownedStashes(repo.commonDir, refs, await timeline());
    const left = all.flatMap(({ owner, ...stash }) =>
      owner && !owner.inUse && answersFor(owner) ? { ...stash, owner } : [],
    );
    const outcome = ownedFinding(context, left, max, {
      summary: `${counting(left.length)} that a session made`,
      items: left.map(({ name }) => name),
      keys: left.map(({ commit }) => commit),
      remedy:
        "A stash may hold the user's own changes, so ask the user before applying or dropping one. If they want it kept: `git gate ack stashes -m WHY`.",
    });
    if (outcome.finding || all.length <= max) return outcome;
    return { notices: [{ count: all.length, summary: counting(all.length) }] };
  },
};
