import type { Adapter } from './adapter.ts';
import { contextReply, field, readCommon } from './payload.ts';

const ASK_TOOLS = ['AskUserQuestion', 'ExitPlanMode'];

const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export const claude: Adapter = {
  name: 'claude',
  title: 'Claude Code',
  commands: ['claude'],
  events: {
    SessionStart: 'start',
    UserPromptSubmit: 'prompt',
    PreToolUse: 'tool',
    PostToolUse: 'result',
    PostToolUseFailure: 'result',
    Stop: 'stop',
    Interrupt: 'interrupt',
    StopFailure: 'error',
    SessionEnd: 'end',
  },
  launchVariable: 'CLAUDE_PROJECT_DIR',
  sessionVariable: 'CLAUDE_CODE_SESSION_ID',
  pidVariable: 'CLAUDE_PID',
  isAgent: ({ name }) => /^claude(\.exe)?$/.test(name),
  cues: {
    attention: [...ASK_TOOLS.map((tool) => `"${tool}"`), 'gate declare', 'gate end', "gate' declare", "gate' end"],
    subagent: '"agent_id"',
    task: '"status":"running"',
  },
  blocksByExitCode: true,

  read: (kind, _event, payload) => ({
    ...readCommon(kind, payload, ASK_TOOLS),
    hasTasks:
      list(payload.background_tasks).some((task) => field(task, 'status') === 'running') ||
      list(payload.session_crons).length > 0,
  }),

  reply(_kind, event, reply) {
    if (reply.approve) {
      return {
        hookSpecificOutput: { hookEventName: event, permissionDecision: 'allow', permissionDecisionReason: 'git gate' },
      };
    }
    // At a stop, additionalContext would force another turn.
    return reply.advice ? { systemMessage: reply.advice } : contextReply(event, reply);
  },
};
