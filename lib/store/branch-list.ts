import * as v from 'valibot';
import type { BranchList } from '../git/fetch-heads.ts';
import { type Cache, cache } from './cache.ts';
import type { Store } from './records.ts';

const Kept = v.object({ at: v.number(), branches: v.array(v.string()), tips: v.optional(v.array(v.string())) });

/** The latest list of all a remote's branches, from a plain fetch, a publish or a sync. */
export function keptBranchList(store: Store, remote: string): Cache<BranchList> {
  return cache<BranchList>(store, `branches of ${remote}`, Kept);
}
