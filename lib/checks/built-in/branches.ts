import type { Owner } from '../../evidence/timeline.ts';
import { type Branch, strandedBranches } from '../../evidence/whose-branch.ts';
import { counted } from '../../host/text.ts';
import { hasPartFor } from '../../store/parts.ts';
import type { Store } from '../../store/records.ts';
import { needsHuman } from '../../store/retention.ts';
import type { Check } from '../check.ts';
import { ownedFinding } from '../owned-finding.ts';

/** Work that a session left as ready, done or a question has a row on the board, with or without its worktree. */
const isOnBoard = (store: Store, { session }: Owner, branch: Branch): boolean =>
  (session.branch === branch.name && needsHuman(session)) || hasPartFor(store, session, branch);

export const branches: Check = {
  async run(context, { max = 0 }) {
    const { store, timeline, answersFor } = context;
    const isLeft = (owner: Owner, branch: Branch): boolean =>
      !owner.inUse && answersFor(owner) && !isOnBoard(store, owner, branch);
    const left = await strandedBranches(context, await timeline(), isLeft);
    return ownedFinding(context, left, max, {
      summary: `${counted(left.length, 'branch', 'branches')} in no worktree, with unpushed and unmerged commits that a session made`,
      items: left.map(({ name, commits }) => `${name} (${counted(commits, 'commit')})`),
      keys: left.map(({ name }) => name),
      remedy:
        'Ask the user whether to merge, push or delete that work. If they want it kept as it is: `git gate ack branches -m WHY`.',
    });
  },
};
