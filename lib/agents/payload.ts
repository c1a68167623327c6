import * as v from 'valibot';
import { ID_PATTERN } from '../ledger/records.ts';
import type { Hook, HookKind, Reply, Source } from '../session/hook.ts';
import type { Payload } from './adapter.ts';

// The payload and reply shapes that Claude Code introduced and several agents share.

const MAX_QUESTION = 1000;

const SOURCES: Source[] = ['startup', 'resume', 'clear', 'compact', 'fork'];

/** Only the session id is required. A field of another type than expected counts as absent. */
export const text = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);

export const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export function field(value: unknown, name: string): unknown {
  return typeof value === 'object' && value !== null ? (value as Payload)[name] : undefined;
}

export class NoSessionId extends Error {}

export function sessionId(value: unknown): string {
  if (v.is(v.pipe(v.string(), v.regex(ID_PATTERN)), value)) return value;
  throw new NoSessionId('the payload has no usable session id');
}

function sourceOf(value: unknown): Source | undefined {
  return SOURCES.find((source) => source === value);
}

/** The words of an ask-the-user tool, which holds one question or a list of them, or a plan to approve. */
export function questionIn(input: unknown): string | undefined {
  const asked = [input, ...list(field(input, 'questions'))].flatMap((item) => text(field(item, 'question')) ?? []);
  return (
    text(asked.join(' '))?.slice(0, MAX_QUESTION) ?? (field(input, 'plan') ? 'Do you approve the plan?' : undefined)
  );
}

function permissionAsked({ tool_name, tool_input }: Payload): string {
  const target = text(field(tool_input, 'command') ?? field(tool_input, 'file_path'));
  return (
    questionIn(tool_input) ??
    `May it use ${text(tool_name) ?? 'a tool'}${target ? `: ${target.slice(0, MAX_QUESTION)}` : '?'}`
  );
}

export function readCommon(kind: HookKind, payload: Payload, askTools: string[]): Hook {
  const response = payload.tool_response;
  return {
    kind,
    id: sessionId(payload.session_id ?? payload.sessionId ?? payload.conversation_id),
    cwd: text(payload.cwd),
    subagent: text(payload.agent_id) !== undefined,
    source: sourceOf(kind === 'end' ? payload.reason : payload.source),
    prompt: text(payload.prompt),
    transcript: text(payload.transcript_path),
    question: kind === 'permission' ? permissionAsked(payload) : questionIn(payload.tool_input),
    asksUser: askTools.includes(text(payload.tool_name) ?? ''),
    command: text(field(payload.tool_input, 'command')),
    output: text(response) ?? text(field(response, 'stdout')) ?? text(payload.error),
    fingerprint: JSON.stringify([
      payload.prompt_id ?? payload.turn_id,
      payload.stop_hook_active,
      text(payload.last_assistant_message)?.slice(-200),
    ]),
  };
}

/** `systemMessage` is for the person, and the model never sees it. */
export function contextReply(event: string, { context, notice }: Reply): object | undefined {
  if (!context && !notice) return undefined;
  return {
    systemMessage: notice,
    hookSpecificOutput: context ? { hookEventName: event, additionalContext: context } : undefined,
  };
}
