import type { Sighting } from '../evidence/activity.ts';
import type { Liveness, ProcessRef } from '../host/liveness.ts';
import type { Activity, Briefing, Declaration, Position, Session, Verification, Worktree } from '../store/schemas.ts';

// All that can happen to a session, and all that can follow. transition.ts says what leads to what.

/** A hook of the session's agent, between its start and its end. */
export type TurnEvent = { sighting?: Sighting; subagent?: boolean } & (
  | /** `echo` is a block's reason coming back as a prompt. */
  { kind: 'prompt'; echo?: boolean }
  | { kind: 'tool'; asksUser?: boolean; question?: string; declares?: boolean }
  | { kind: 'permission'; question?: string }
  | { kind: 'result' }
  /** `firedAt` is when the hook started, and `at` is when it decides. */
  | { kind: 'stop'; fingerprint: string; progress?: number; firedAt: number; at: number }
  | { kind: 'interrupt' }
  | { kind: 'error'; cause?: string }
);

export type SessionEvent =
  /** `fresh` is the session as it would be with no past. It takes over the processes of its `predecessors`. */
  | { kind: 'open'; fresh: Session; predecessors: Session[] }
  | { kind: 'briefed'; pending?: Briefing; assigned: string[] }
  | TurnEvent
  /** A hook that the launcher noted without starting Node. */
  | { kind: 'deferred'; sighting: Sighting }
  /** The declaration has been judged. `finished` is whether the session's agent is gone. */
  | {
      kind: 'declare';
      declaration: Declaration;
      finished: boolean;
      position?: Position;
      worktree?: Worktree;
      advice?: string;
      verification?: Verification;
    }
  /** Request lines from a sandbox, by their ids. */
  | { kind: 'requests'; ids: string[] }
  /** Its end hook, or `git gate end`. `spawned` are processes to record as its own. */
  | { kind: 'end'; sighting: Sighting; spawned: ProcessRef[]; byPerson?: boolean; cause?: string }
  /** `git gate run` saw the agent exit. */
  | { kind: 'exit'; sighting: Sighting; code: number; signal?: string }
  /** The checks have recorded what a finished session left. */
  | {
      kind: 'checked';
      at: number;
      fileTime: number;
      lastSeen: number;
      liveness: Liveness;
      owing: boolean;
      leftRunning: Activity['leftRunning'];
      made: Worktree[];
      position?: Position;
    }
  /** A start found that it has left nothing, without running the checks. */
  | { kind: 'released' }
  /** A declaration that was true no longer is. */
  | ({ kind: 'lapse' } & Pick<Session, 'state' | 'declaration'>)
  /** For a part: the session that it was split from shows its branch again. */
  | { kind: 'rejoined' }
  /** Its branch was renamed, or a publisher has looked where it works now and what the remote calls that branch. */
  | { kind: 'moved'; position: Position }
  /** A person has put it away, or with no time has brought it back. */
  | { kind: 'dropped'; at?: number }
  /** A later session of the same agent has taken over its processes. */
  | { kind: 'adopted' }
  /** For a run: its agent has started as this process. */
  | { kind: 'launched'; process: ProcessRef }
  /** For a run: its agent has opened a session of its own, or could not be started. */
  | { kind: 'replaced'; successor?: string };

export type Effect =
  /** Nothing has changed: send the event again with the facts that git has about the session's work. */
  | { kind: 'read-facts' }
  /** Block the stop. `refused` is the declaration that does not hold, if there is one. */
  | { kind: 'block'; refused?: Declaration; teach: boolean }
  /** Its start was never answered, so tell it of debt now. */
  | { kind: 'brief' }
  | ({ kind: 'say' } & Partial<Briefing>)
  | { kind: 'serve'; ids: string[] }
  /** Its claim on a branch that it has left gets this record, until it declares there again. */
  | { kind: 'split'; part: Session }
  | { kind: 'rejoin'; id: string }
  /** It has come to need a human. */
  | { kind: 'notify' }
  /** It has news for the team. */
  | { kind: 'publish' };

export interface Step {
  session: Session;
  effects: Effect[];
}
