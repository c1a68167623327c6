import type { GateSettings } from '../config/keys.ts';
import { baseTips, findBase } from '../git/base.ts';
import type { CommitFacts, Head } from '../git/checked-out.ts';
import { compareWithTrunks, type Landing } from '../git/landed.ts';
import { type Refs, remoteTip } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { askingGit, hasLandedReviewed } from '../git/reviewed.ts';
import { mapLimited } from '../host/async.ts';
import { groupBy } from '../host/groups.ts';
import { statOf } from '../host/tree.ts';
import { type Inventory, takeInventory } from './inventory.ts';

// The costly half of "idle" and "held", for the `worktrees` check and for sweep alike.

export { commitFacts, headAmong } from '../git/checked-out.ts';

export interface Stock extends Inventory {
  /** The time of the last commit or edit. */
  activeAt: number;
}

/** `tip` is the commit that is checked out. */
export async function takeStock(worktree: Repo, tip: CommitFacts | undefined, deadline?: number): Promise<Stock> {
  const inventory = await takeInventory(worktree, tip?.tree, deadline);
  if (statOf(worktree.root, '')?.isSymbolicLink()) inventory.hold = 'its path is a link to another place';
  return { ...inventory, activeAt: Math.max(inventory.editedAt, tip?.at ?? 0) };
}

/** How each HEAD has landed, if it has. Throws if there is no base. */
export async function landingsOf(
  repo: Repo,
  refs: Refs,
  config: Pick<GateSettings, 'base'> & { remote: string },
  heads: Head[],
): Promise<Map<Head, Landing | undefined>> {
  const base = findBase(refs, config);
  const landed = new Map<Head, Landing | undefined>();
  for (const group of groupBy(heads, ({ branch }) => String(baseTips(base, branch))).values()) {
    const commits = group.flatMap(({ commit }) => commit ?? []);
    const against = baseTips(base, group[0]?.branch);
    const found = await compareWithTrunks(repo.commonDir, commits, against);
    await mapLimited(group, 4, async (head) => {
      const { branch, commit = '' } = head;
      const landing = found.landed.get(commit);
      const copy = landing || !branch || !commit ? undefined : remoteTip(refs, config.remote, branch);
      landed.set(head, (await hasLandedReviewed(askingGit(repo), commit, against, copy)) ? 'rewritten' : landing);
    });
  }
  return landed;
}
