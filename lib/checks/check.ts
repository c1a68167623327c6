import type { CheckSettings, GateSettings } from '../config/keys.ts';
import type { Presence } from '../evidence/presence.ts';
import type { Leftover } from '../evidence/whose-process.ts';
import type { Refs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import type { Status } from '../git/status.ts';
import type { Store } from '../store/records.ts';
import type { Notice, QuietSpell, StampedFinding, Worktree } from '../store/schemas.ts';

export type Finding = Omit<StampedFinding, 'stamp' | 'since'>;

/** What the checks of all worktrees share in one run. */
export interface Scene {
  store: Store;
  presences: Presence[];
  leftovers(): Promise<Leftover[]>;
}

export interface CheckContext extends Scene {
  repo: Repo;
  worktree: Worktree;
  quiet: QuietSpell[];
  /** Whether another session is at work in this worktree, which makes its changes that session's business. */
  inUse: boolean;
  /** Whether this worktree's marker is the one to carry that process. */
  answersFor(leftover: Leftover): boolean;
  status(): Promise<Status>;
  refs: Refs;
  config: Pick<GateSettings, 'base'> & { remote: string };
}

export interface Outcome {
  finding?: Omit<Finding, 'check' | 'machineWide'>;
  notices?: Omit<Notice, 'check'>[];
}

export interface Check {
  /** Whether it would find the same from every worktree. */
  machineWide?(settings: CheckSettings): boolean;
  /** Throws when it cannot tell. */
  run(context: CheckContext, settings: CheckSettings & { timeout: number }): Promise<Outcome>;
}
