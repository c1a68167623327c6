import type { AgentProfile, Hook, HookKind, Reply } from '../session/hook.ts';
import type { Setup } from './setup.ts';

export type Payload = Record<string, unknown>;

/** How a program that runs the gate's hooks writes its payloads and reads the replies. */
export interface Host extends AgentProfile {
  /** The variable in which its hooks find the directory that it was launched in, if their own may be another. */
  launchVariable?: string;
  /** Whether a payload that came through another agent's hook file is really this one's. */
  recognises?(payload: Payload, calledAs: string): boolean;
  /** Throws if the payload is not one of this agent's. */
  read(kind: HookKind, event: string, payload: Payload): Hook;
  /** The one JSON object for stdout, or nothing. A block does not come here. */
  reply(kind: HookKind, event: string, reply: Reply): object | undefined;
  /** For an agent that does not take `{"decision":"block","reason":…}`. */
  block?(reason: string): object;
  /** Whether `hook` also gives a block as stderr and exit code 2. */
  blocksByExitCode?: boolean;
}

/** Everything that is particular to one agent with a hook file of its own. */
export interface Adapter extends Host {
  title: string;
  /** The executables that launch it. */
  commands: string[];
  /** Its hook events, in its own spelling. Any other event is ignored. */
  events: Record<string, HookKind>;
  /** Whether it runs hooks in the user's own shell, which may not be a POSIX one. */
  usesOwnShell?: boolean;
  /** By `import()`, even of the adapter's own file, so that the build leaves `setup` out of the hook's bundle. */
  load(): Promise<{ setup: Setup }>;
}
