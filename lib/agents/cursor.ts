import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Adapter } from './adapter.ts';
import { list, readCommon, text } from './payload.ts';
import type { Setup } from './setup.ts';

const ASK_TOOLS = ['AskQuestion'];

export const cursor: Adapter = {
  name: 'cursor',
  title: 'Cursor',
  commands: ['cursor-agent'],
  events: {
    sessionStart: 'start',
    beforeSubmitPrompt: 'prompt',
    // There is no hook before a tool call. Cursor may take silence there for a refusal, and "allow" would grant a right.
    postToolUse: 'result',
    postToolUseFailure: 'result',
    stop: 'stop',
    sessionEnd: 'end',
  },
  // The user's own hooks run from ~/.cursor.
  launchVariable: 'CURSOR_PROJECT_DIR',
  sessionVariable: 'CURSOR_CONVERSATION_ID',
  isAgent: (proc) => /^cursor/i.test(proc.name) || /^(\S+ ){0,2}\S*\/cursor-(agent|server)\b/.test(proc.command()),
  // The editor serves all of its chats from one process.
  isDaemon: (proc) => !proc.command().includes('cursor-agent'),
  cues: { attention: ASK_TOOLS.map((tool) => `"${tool}"`), edits: ['"Write"'], promptKey: 'prompt' },
  usesOwnShell: true,
  load: () => import('./cursor.ts'),

  recognises: (payload, calledAs) => calledAs === 'claude' && 'cursor_version' in payload,

  read(kind, _event, payload) {
    const cutShort = payload.status === 'aborted' ? 'interrupt' : payload.status === 'error' ? 'error' : undefined;
    const session_id = payload.conversation_id ?? payload.session_id;
    return {
      ...readCommon(kind === 'stop' ? (cutShort ?? kind) : kind, { ...payload, session_id }, ASK_TOOLS),
      cwd: text(payload.cwd) ?? text(list(payload.workspace_roots)[0]),
      // A subagent has a conversation id of its own.
      anonymous: true,
      // It does not wait for the start hook.
      mayDropContext: true,
      output: text(payload.tool_output),
      fingerprint: JSON.stringify([payload.generation_id, payload.loop_count]),
    };
  },
  reply: (kind, _event, { context }) =>
    context ? { ...(kind === 'prompt' && { continue: true }), additional_context: context } : undefined,
  block: (reason) => ({ followup_message: reason }),
};

export const setup: Setup = {
  home: () => join(homedir(), '.cursor'),
  files: { local: '.cursor/hooks.json', shared: '.cursor/hooks.json', user: 'hooks.json' },
  signs: ['.cursor', '.cursorrules'],
  format: { skeleton: { version: 1 }, hook: (command, timeout) => ({ command, timeout }) },
  // Its trust in a workspace is kept in the editor's own database.
  obstacles: () => [],
  unseen: 'Cursor runs project hooks only in a trusted workspace, and `cursor-agent -p` may fire no stop hook',
};
