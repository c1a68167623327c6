import type { GateSettings } from '../config/keys.ts';
import { baseTips, findBase } from '../git/base.ts';
import { commitTime, type Head } from '../git/checked-out.ts';
import { type Landing, landings } from '../git/landed.ts';
import type { Refs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { statOf } from '../host/tree.ts';
import { type Inventory, takeInventory } from './inventory.ts';

// The costly half of "idle" and "held", for the `worktrees` check and for sweep alike.

export { headAmong } from '../git/checked-out.ts';

export interface Stock extends Inventory {
  /** The time of the last commit or edit. */
  activeAt: number;
}

export async function takeStock(worktree: Repo, { commit }: Head, deadline?: number): Promise<Stock> {
  const [inventory, committedAt] = await Promise.all([
    takeInventory(worktree, deadline),
    commit ? commitTime(worktree.commonDir, commit) : 0,
  ]);
  if (statOf(worktree.root, '')?.isSymbolicLink()) inventory.hold = 'its path is a link to another place';
  return { ...inventory, activeAt: Math.max(inventory.editedAt, committedAt) };
}

/** How each HEAD has landed, if it has. Throws if there is no base. */
export async function landingsOf(
  repo: Repo,
  refs: Refs,
  config: Pick<GateSettings, 'base'> & { remote: string },
  heads: Head[],
): Promise<Map<Head, Landing | undefined>> {
  const base = findBase(refs, config.remote, config.base);
  const landed = new Map<Head, Landing | undefined>();
  for (const branch of [base.branch, undefined]) {
    const group = heads.filter((head) => (head.branch === base.branch) === (branch !== undefined));
    const found = await landings(
      repo,
      group.flatMap(({ commit }) => commit ?? []),
      baseTips(base, branch),
    );
    for (const head of group) landed.set(head, found.get(head.commit ?? ''));
  }
  return landed;
}
