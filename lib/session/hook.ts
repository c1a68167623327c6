import type { Proc } from '../host/platform.ts';
import type { Briefing, Cues } from '../store/schemas.ts';

// What the adapters turn each agent's hooks into, and what they turn back into that agent's reply.

/** The hooks that fire between a start and an end. */
export const TURN_HOOKS = ['prompt', 'tool', 'permission', 'result', 'stop', 'interrupt', 'error'] as const;
export type TurnHook = (typeof TURN_HOOKS)[number];
export type HookKind = 'start' | TurnHook | 'end';
export type Source = 'startup' | 'resume' | 'clear' | 'compact' | 'fork';

export interface Hook {
  kind: HookKind;
  /** The agent's own session id. */
  id: string;
  cwd?: string;
  /** The agent's record of the conversation. It grows when the model answers. */
  transcript?: string;
  /** The transcript records each hook too, so it also grows between two firings of one stop. */
  logsHooks?: boolean;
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
  /** That tool's question, or what a permission prompt asks for. */
  question?: string;
  /** Tool and result: the shell command, and what it printed. */
  command?: string;
  output?: string;
  /** Stop: equal for two firings of one stop, and as different as the payload allows for the next. */
  fingerprint?: string;
  /** Stop: the payload lists a running task or a schedule that will wake the agent. */
  hasTasks?: boolean;
  /** End: whether a person quit, where the payload says. */
  byPerson?: boolean;
  /** Error and end: what went wrong, where the agent says. */
  cause?: string;
}

export interface Reply extends Partial<Briefing> {
  /** The first prompt will bring this context too. */
  kept?: boolean;
  /** The reason to block a stop. */
  block?: string;
  /** The tool call only declares or ends, and runs none of the worktree's code, so it needs no permission prompt. */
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
  /** Matches the command line of an agent that does one task and exits, with no person to talk to. */
  headless?: RegExp;
  cues: Cues;
}
