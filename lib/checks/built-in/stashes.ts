import { ownedStashes } from '../../evidence/whose-stash.ts';
import { counted } from '../../host/text.ts';
import type { Check } from '../check.ts';
import { doubtAbout } from '../doubt.ts';

const counting = (count: number): string => counted(count, 'stash', 'stashes');

export const stashes: Check = {
  async run({ repo, refs, status, timeline, answersFor, owedBy }, { max = 0 }) {
    if ((await status()).stashes === 0) return {};
    const all = await ownedStashes(repo.commonDir, refs, await timeline());
    const left = all.flatMap(({ name, owner }) => (owner && !owner.inUse && answersFor(owner) ? { name, owner } : []));
    for (const { owner } of left) owedBy(owner.session.id);
    if (left.length <= max)
      return all.length > max ? { notices: [{ count: all.length, summary: counting(all.length) }] } : {};
    return {
      finding: {
        count: left.length,
        limit: max,
        summary: `${counting(left.length)} that a session made${doubtAbout(left)}${max > 0 ? ` (limit ${max})` : ''}`,
        items: left.map(({ name }) => name),
        remedy:
          "A stash may hold the user's own changes, so ask the user before applying or dropping one. If they want it kept: `git gate ack stashes -m WHY`.",
      },
    };
  },
};
