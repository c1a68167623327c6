import * as v from 'valibot';
import type { LinkedWorktree } from '../git/repo.ts';
import { type Cache, cache } from '../store/cache.ts';
import type { Store } from '../store/records.ts';

const Verdict = v.object({
  at: v.number(),
  /** Its last sign of activity at that time, which also tells it from a later worktree of the same name. */
  sign: v.number(),
  activeAt: v.number(),
  held: v.boolean(),
  /** It took too long to do at every end. */
  slow: v.optional(v.boolean()),
});

/** What examining a worktree came to, kept so that an end need not examine them all. Sweep never relies on it. */
export type Verdict = v.InferOutput<typeof Verdict>;

type Named = [LinkedWorktree['name'], Verdict];

const saved = (store: Store): Cache<Named[]> => cache(store, 'worktrees', v.array(v.tuple([v.string(), Verdict])));

export function loadVerdicts(store: Store): Map<LinkedWorktree['name'], Verdict> {
  return new Map(saved(store).read());
}

/** Replaces all that were saved. */
export function saveVerdicts(store: Store, examined: { worktree?: LinkedWorktree; verdict?: Verdict }[]): void {
  saved(store).write(
    examined.flatMap(({ worktree, verdict }): Named[] => (worktree && verdict ? [[worktree.name, verdict]] : [])),
  );
}
