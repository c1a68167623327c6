import type { LinkedWorktree } from '../git/repo.ts';
import { readJson, replaceFile } from '../host/files.ts';
import { stateDir } from '../store/layout.ts';
import type { Store } from '../store/records.ts';

/** What examining a worktree came to, kept so that an end need not examine them all. Sweep never relies on it. */
export interface Verdict {
  at: number;
  /** Its last sign of activity at that time, which also tells it from a later worktree of the same name. */
  sign: number;
  activeAt: number;
  held: boolean;
  /** It took too long to do at every end. */
  slow?: boolean;
}

const fileOf = ({ commonDir }: Store): string => stateDir(commonDir, 'worktrees.json');

export function loadVerdicts(store: Store): Map<LinkedWorktree['name'], Verdict> {
  return new Map(readJson<[string, Verdict][]>(fileOf(store)));
}

/** Replaces all that were saved. */
export function saveVerdicts(store: Store, examined: { worktree?: LinkedWorktree; verdict?: Verdict }[]): void {
  const entries = examined.flatMap(({ worktree, verdict }) => (worktree && verdict ? [[worktree.name, verdict]] : []));
  replaceFile(fileOf(store), JSON.stringify(entries));
}
