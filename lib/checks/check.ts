import type { CheckSettings, GateSettings } from '../config/keys.ts';
import type { Attendance } from '../evidence/presence.ts';
import type { Timeline } from '../evidence/timeline.ts';
import type { Leftover } from '../evidence/whose-process.ts';
import type { Refs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import type { Status } from '../git/status.ts';
import type { Notice, StampedFinding, Worktree } from '../store/schemas.ts';

export type Finding = Omit<StampedFinding, 'stamp' | 'since'>;

/** What a check may look at, in one worktree. */
export interface CheckContext extends Attendance {
  repo: Repo;
  worktree: Worktree;
  refs: Refs;
  config: Pick<GateSettings, 'base'> & { remote: string };
  status(): Promise<Status>;
  timeline(): Promise<Timeline>;
  leftovers(): Promise<Leftover[]>;
  /** Whether this worktree's marker is the one to carry that process. */
  answersFor(leftover: Leftover): boolean;
  /** Whether another session is open in this worktree. */
  inUse: boolean;
  /**
   * Call this with each finished session that something is dated to, even under the check's limit. The session's
   * timeline is then kept, so that the next check can date the same thing again.
   */
  owedBy(session: string): void;
  /** Call this with the time at which something that was seen becomes debt by age alone. */
  expiresAt(time: number): void;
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
