import type { CheckSettings, GateSettings } from '../config/keys.ts';
import type { Attendance } from '../evidence/presence.ts';
import type { Timeline } from '../evidence/timeline.ts';
import type { Leftover } from '../evidence/whose-process.ts';
import type { Written } from '../evidence/whose-space.ts';
import type { Refs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import type { Status } from '../git/status.ts';
import type { Notice, Session, StampedFinding, Worktree } from '../store/schemas.ts';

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
  /** The processes that run finished sessions' containers. They are not among the leftovers. */
  inContainers(): Promise<Leftover[]>;
  /** Whether this worktree's marker is the one to carry what that session left outside any worktree. */
  answersFor(left: { session: Session }): boolean;
  /** Whether another session is open in this worktree. */
  inUse: boolean;
  /**
   * Call this with each finished session that something is dated to, even under the check's limit. The session's
   * timeline is then kept, so that the next check can date the same thing again.
   */
  owedBy(session: string): void;
  /** Call this with the time at which something that was seen becomes debt by age alone. */
  expiresAt(time: number): void;
  /** Call this with the written files that the next check must measure again, though their writers may be gone. */
  remember(written: Written[]): void;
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
