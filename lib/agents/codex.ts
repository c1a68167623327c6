import type { Adapter } from './adapter.ts';
import { contextReply, readCommon } from './payload.ts';

const ASK_TOOLS = ['request_user_input'];

export const codex: Adapter = {
  name: 'codex',
  title: 'Codex',
  commands: ['codex'],
  events: {
    SessionStart: 'start',
    UserPromptSubmit: 'prompt',
    PreToolUse: 'tool',
    PostToolUse: 'result',
    Stop: 'stop',
    Interrupt: 'interrupt',
    SessionEnd: 'end',
  },
  sessionVariable: 'CODEX_SESSION_ID',
  // The sandbox's first process has the same name.
  isAgent: (proc) => proc.name === 'codex' && !proc.command().startsWith('codex-linux-sandbox'),
  isDaemon: (proc) => /\bapp-server\b/.test(proc.command().split(' ').slice(0, 4).join(' ')),
  cues: { attention: ASK_TOOLS.map((tool) => `"${tool}"`), subagent: '"agent_id"' },
  blocksByExitCode: true,

  read: (kind, _event, payload) => readCommon(kind, payload, ASK_TOOLS),
  // An allowed stop prints nothing: any key that Codex does not expect fails the hook.
  reply: (_kind, event, reply) => contextReply(event, reply),
};
