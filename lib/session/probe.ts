import type { Workspace } from '../config/workspace.ts';
import { currentPresences } from '../evidence/presence.ts';
import { baseTips, findBase } from '../git/base.ts';
import { headOf } from '../git/head.ts';
import { type Refs, remoteTip } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { branchStanding } from '../git/reviewed.ts';
import type { Standing } from '../git/standing.ts';
import { readStatus, type Status } from '../git/status.ts';
import { once } from '../host/async.ts';
import { memo } from '../host/memo.ts';
import { locate } from '../store/identity.ts';
import type { Declaration, Session, Worktree } from '../store/schemas.ts';
import { type Comparisons, comparisonsOf } from './comparisons.ts';
import { dirtyPaths, knownStanding } from './read-facts.ts';

export const PROBES_AT_ONCE = 6;

/** Questions to git about many sessions at once. Each is asked once, however many sessions share it. */
export interface Probe extends Comparisons {
  worktree(worktree: Worktree): Repo | 'removed' | 'hidden';
  head(repo: Repo): Promise<Pick<Refs, 'branch' | 'head'>>;
  /** Whether the tree has been dirtied since the session declared. */
  isDirty(repo: Repo, session: Session): Promise<boolean>;
  /** The base tips to compare a branch with. Throws the reason if there is no base. */
  against(branch: string | undefined): string[];
  /** How this commit of the branch stands to the base. What was `declared` of it may spare asking. */
  standingOn(branch: string | undefined, commit: string, declared?: Declaration): Promise<Standing>;
}

export function probeOf({ store, refs, config }: Workspace): Probe {
  const base = once(() => findBase(refs, config));
  const worktrees = memo<ReturnType<Probe['worktree']>>();
  const heads = memo<ReturnType<Probe['head']>>();
  const statuses = memo<Promise<Status>>();
  const status = (repo: Repo): Promise<Status> => statuses(repo.gitDir, () => readStatus(repo));
  const presences = once(() => currentPresences(store));
  const comparisons = comparisonsOf(store);
  return {
    ...comparisons,
    worktree: (worktree) => worktrees(worktree.id, () => locate(store.commonDir, worktree)),
    head: (repo) => heads(repo.gitDir, () => headOf(repo, refs)),
    async isDirty(repo, session) {
      const declaredAt = session.declaration?.fileTime ?? session.declaration?.at;
      return (await dirtyPaths(store, repo, session, { status, presences: await presences() }, declaredAt)).length > 0;
    },
    against: (branch) => baseTips(base(), branch),
    async standingOn(branch, commit, declared) {
      const against = baseTips(base(), branch);
      const copy = branch && remoteTip(refs, config.remote, branch);
      return knownStanding(declared, commit, against) ?? branchStanding(comparisons, commit, against, copy);
    },
  };
}
