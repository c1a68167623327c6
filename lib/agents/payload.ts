import * as v from 'valibot';
import { ID_PATTERN } from '../ledger/records.ts';
import type { EventKind, Reply, SessionEvent, Source } from '../session/event.ts';
import type { Payload } from './adapter.ts';

// The payload and reply shapes that Claude Code introduced and several agents share.

const SOURCES: Source[] = ['startup', 'resume', 'clear', 'compact', 'fork'];

/** Only the session id is required. A field of another type than expected counts as absent. */
export const text = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);

export const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export function field(value: unknown, name: string): unknown {
  return typeof value === 'object' && value !== null ? (value as Payload)[name] : undefined;
}

export function sessionId(value: unknown): string {
  if (v.is(v.pipe(v.string(), v.regex(ID_PATTERN)), value)) return value;
  throw new Error('the payload has no usable session id');
}

function sourceOf(value: unknown): Source | undefined {
  return SOURCES.find((source) => source === value);
}

export function readCommon(kind: EventKind, payload: Payload, askTools: string[]): SessionEvent {
  const response = payload.tool_response;
  return {
    kind,
    id: sessionId(payload.session_id),
    cwd: text(payload.cwd),
    subagent: text(payload.agent_id) !== undefined,
    source: sourceOf(kind === 'end' ? payload.reason : payload.source),
    prompt: text(payload.prompt),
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

export function contextReply(event: string, { context }: Reply): object | undefined {
  return context ? { hookSpecificOutput: { hookEventName: event, additionalContext: context } } : undefined;
}
