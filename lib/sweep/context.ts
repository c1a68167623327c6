import type { Config } from '../config/load-config.ts';
import type { Workspace } from '../config/workspace.ts';
import { type Attendance, currentPresences } from '../evidence/presence.ts';
import type { Refs } from '../git/refs.ts';
import { type LinkedWorktree, linkedWorktrees, type Repo } from '../git/repo.ts';
import { IDLE_AFTER } from '../worktrees/idle.ts';

export interface SweepRules {
  /** `stale`: what has been idle for long enough. `landed`: landed work, at once. `named`: whatever it is given. */
  takes: 'stale' | 'landed' | 'named';
  olderThan: number;
  /** Whether uncommitted work may be rescued. Without it, such a worktree is kept. */
  rescue: boolean;
  /** Processes that will be ended between the plan and the removal. The plan takes no notice of them. */
  leaving?: number[];
}

export interface SweepContext extends Attendance, SweepRules {
  /** The worktree that sweep runs in. */
  repo: Repo;
  all: LinkedWorktree[];
  config: Config;
  refs: Refs;
}

export async function sweepContext(
  { store, repo, config, refs }: Workspace,
  { takes = 'stale', olderThan, rescue, leaving }: Partial<SweepRules>,
): Promise<SweepContext> {
  // A misspelt `maxAge`, `base` or `teardown` would have sweep act on a default that the user meant to change.
  if (config.problems.length > 0) throw new Error(config.problems.join('\n'));
  const tuned = config.checks.find(({ name }) => name === 'worktrees')?.settings.maxAge;
  return {
    store,
    repo,
    config,
    refs,
    all: linkedWorktrees(repo.commonDir),
    presences: await currentPresences(store),
    takes,
    olderThan: olderThan ?? (takes === 'stale' ? (tuned ?? IDLE_AFTER) : 0),
    rescue: rescue ?? takes === 'named',
    leaving,
  };
}
