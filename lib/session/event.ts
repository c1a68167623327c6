import type { Proc } from '../host/platform.ts';
import type { Cues } from '../store/schemas.ts';

// What the adapters turn each agent's hooks into, and what they turn back into that agent's reply.

export type EventKind = 'start' | 'prompt' | 'tool' | 'result' | 'stop' | 'interrupt' | 'error' | 'end';
export type Source = 'startup' | 'resume' | 'clear' | 'compact' | 'fork';

export interface SessionEvent {
  kind: EventKind;
  /** The agent's own session id. */
  id: string;
  cwd?: string;
  subagent?: boolean;
  /** It may be a subagent's, under an id of its own, so it opens no session. */
  anonymous?: boolean;
  /** Start: why. End: `clear` when a successor follows. */
  source?: Source;
  /** Start: the agent may drop this reply's context, so the first prompt makes sure. */
  mayDropContext?: boolean;
  prompt?: string;
  /** Tool and result: the agent's own ask-the-user tool. */
  asksUser?: boolean;
  /** Tool: the agent's own way to make a worktree. */
  makesWorktree?: boolean;
  /** Tool and result: the shell command, and what it printed. */
  command?: string;
  output?: string;
  /** Stop: equal for two firings of one stop, and as different as the payload allows for the next. */
  fingerprint?: string;
  /** Stop: a file that grows when the model answers, and not between two firings of one stop. */
  transcript?: string;
  /** Stop: the payload lists a running task or a schedule that will wake the agent. */
  hasTasks?: boolean;
}

export interface Reply {
  /** For the model. */
  context?: string;
  /** The first prompt will bring this context too. */
  kept?: boolean;
  /** The reason to block a stop. */
  block?: string;
  /** For the person, at a stop that is allowed. */
  advice?: string;
  /** The tool call is a bare `declare` or `end`, which needs no permission prompt. */
  approve?: boolean;
}

/** How an agent shows itself among processes. */
export interface AgentProfile {
  name: string;
  /** The variable that holds the session id in the agent's shell. */
  sessionVariable?: string;
  /** An environment entry that all of its shell commands carry. */
  hint?: string;
  /** The variable that gives hooks the agent's pid. */
  pidVariable?: string;
  isAgent(proc: Proc): boolean;
  /** Whether that process serves several sessions. */
  isDaemon?(proc: Proc): boolean;
  cues: Cues;
}
