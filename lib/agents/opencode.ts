import type { Adapter } from './adapter.ts';
import { field, list, questionIn, sessionId, text } from './payload.ts';

const ASK_TOOLS = ['question', 'plan_exit'];

/** OpenCode has no command hooks. Its plugin passes on each event or hook call as it gets it, with the session's id. */
export const opencode: Adapter = {
  name: 'opencode',
  title: 'OpenCode',
  commands: ['opencode'],
  events: {
    'session.created': 'start',
    'chat.message': 'prompt',
    'tool.execute.before': 'tool',
    'tool.execute.after': 'result',
    'session.idle': 'stop',
    'session.error': 'error',
    dispose: 'end',
  },
  sessionVariable: 'OPENCODE_SESSION_ID',
  isAgent: ({ name }) => /^\.?opencode(\.exe)?$/.test(name),
  isDaemon: (proc) => /^\S+ (serve|web|acp)( |$)/.test(proc.command()),
  headless: /^\S+ run( |$)/,
  cues: {
    attention: ASK_TOOLS.map((tool) => `"tool":"${tool}"`),
    edits: ['"tool":"edit"', '"tool":"write"', '*** Begin Patch'],
    promptKey: 'text',
  },
  load: () => import('./opencode-setup.ts'),

  read(kind, _event, { session_id, cwd, subagent, id, input, output, properties }) {
    const aborted = field(field(properties, 'error'), 'name') === 'MessageAbortedError';
    const parts = list(field(output, 'parts')).map((part) => text(field(part, 'text')) ?? '');
    return {
      kind: aborted ? 'interrupt' : kind,
      id: sessionId(session_id ?? field(input ?? properties, 'sessionID')),
      cwd: text(cwd),
      subagent: subagent === true || text(field(field(properties, 'info'), 'parentID')) !== undefined,
      prompt: parts.join('\n'),
      asksUser: ASK_TOOLS.includes(text(field(input, 'tool')) ?? ''),
      command: text(field(field(input, 'args') ?? field(output, 'args'), 'command')),
      output: text(field(output, 'output')),
      question: questionIn(field(output, 'args')),
      fingerprint: text(id),
      cause: text(field(field(properties, 'error'), 'name'))?.replace(/^/, "the model's turn failed: "),
    };
  },
  reply: (_kind, _event, { context, notice }) => (context ? { context, notice } : undefined),
};
