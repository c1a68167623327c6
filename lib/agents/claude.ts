import { join } from 'node:path';
import type { Adapter } from './adapter.ts';
import { contextReply, field, list, readCommon, text } from './payload.ts';
import { fileThatSets, homeDirectory, hookGroup, obstacleIf, type Setup } from './setup.ts';

const ASK_TOOLS = ['AskUserQuestion', 'ExitPlanMode'];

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
    attention: [
      ...ASK_TOOLS.map((tool) => `"${tool}"`),
      '"EnterWorktree"',
      '"isolation"',
      'gate declare',
      'gate end',
      "gate' declare",
      "gate' end",
    ],
    subagent: '"agent_id"',
    task: '"status":"running"',
  },
  blocksByExitCode: true,
  load: () => import('./claude.ts'),

  read: (kind, _event, payload) => ({
    ...readCommon(kind, payload, ASK_TOOLS),
    transcript: text(payload.transcript_path),
    makesWorktree: payload.tool_name === 'EnterWorktree' || field(payload.tool_input, 'isolation') === 'worktree',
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

export const setup: Setup = {
  home: () => homeDirectory('CLAUDE_CONFIG_DIR', '.claude'),
  files: { local: '.claude/settings.local.json', shared: '.claude/settings.json', user: 'settings.json' },
  fromMain: { local: 'instead' },
  topOnly: ['shared'],
  signs: ['.claude', 'CLAUDE.md'],
  format: {
    hook: (command, seconds) => hookGroup(command, seconds),
    reads: ['a byte-order mark'],
    allow: (gate) => [`Bash(${gate} declare *)`, `Bash(${gate} end)`],
  },

  obstacles(context) {
    const { user, shared, local } = setup.files;
    const paths = [join(setup.home(), user), join(context.root, shared), join(context.main, local)];
    const off = fileThatSets(context, paths, ['disableAllHooks'], true);
    return obstacleIf(off, 'all hooks are turned off', `Remove disableAllHooks from ${off}.`);
  },
  hookless: ['--bare', '--safe-mode'],
};
