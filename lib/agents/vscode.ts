import type { HookKind } from '../session/hook.ts';
import type { Host } from './adapter.ts';
import { contextReply, readCommon, text } from './payload.ts';

const ASK_TOOLS = ['vscode_askQuestions'];

/** It drops a reply that names an event in any spelling but its own. */
const EVENT_NAMES: Partial<Record<HookKind, string>> = {
  start: 'SessionStart',
  prompt: 'UserPromptSubmit',
  result: 'PostToolUse',
};

/** VS Code's own agent has no hook file of the gate's. It runs Claude Code's and Copilot CLI's. */
export const vscode: Host = {
  name: 'vscode',
  // The extension host, on a desktop or on a remote machine.
  isAgent: (proc) => / --(utility-sub-type=node\.mojom\.NodeService|type=extensionHost)\b/.test(proc.command()),
  isDaemon: () => true,
  cues: {
    attention: ASK_TOOLS.map((tool) => `"${tool}"`),
    edits: ['"create_file"', 'replace_string_in_file"', '"insert_edit_into_file"', '"apply_patch"'],
    promptKey: 'prompt',
  },

  // Copilot CLI names no event through its own file, and keeps its transcripts elsewhere.
  recognises(payload, calledAs) {
    if (typeof payload.timestamp !== 'string' || 'COPILOT_PROJECT_DIR' in process.env) return false;
    if (calledAs === 'copilot') return 'hook_event_name' in payload || 'hookEventName' in payload;
    const isItsTranscript = /copilot-chat\/transcripts\//i.test(text(payload.transcript_path) ?? '');
    return calledAs === 'claude' && ('hookEventName' in payload || isItsTranscript);
  },

  read: (kind, _event, payload) => readCommon(kind, payload, ASK_TOOLS),
  reply: (kind, event, reply) => contextReply(EVENT_NAMES[kind] ?? event, reply),
  block: (reason) => ({ hookSpecificOutput: { hookEventName: 'Stop', decision: 'block', reason } }),
};
