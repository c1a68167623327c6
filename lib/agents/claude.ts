import { join } from 'node:path';
import { readTail } from '../host/read-tail.ts';
import { plain } from '../host/text.ts';
import type { Adapter } from './adapter.ts';
import { isClaudeAtLeast } from './claude-version.ts';
import { contextReply, field, list, readCommon, text } from './payload.ts';
import { fileThatSets, homeDirectory, hookGroup, obstacleIf, type Setup } from './setup.ts';
import { withoutFlags } from './without-flags.ts';

const ASK_TOOLS = ['AskUserQuestion', 'ExitPlanMode'];

const PERSON_QUIT = ['prompt_input_exit', 'clear', 'resume', 'logout'];

const apiError = (error: unknown): string =>
  `the model's API failed${text(error) && error !== 'unknown' ? `: ${plain(String(error), 80)}` : ''}`;

/** A headless run fires no hook for an API error or for `--max-turns`. The end of its transcript has both. */
function failureIn(transcript: string | undefined): string | undefined {
  const tail = transcript ? readTail(transcript) : '';
  const last = tail.slice(Math.max(0, tail.lastIndexOf('\n', tail.lastIndexOf('"role":"assistant"'))));
  if (last.includes('"type":"max_turns_reached"')) return 'it reached --max-turns';
  const said = /"text":"API Error: ([^"\\{]+)/.exec(last) ?? /"error":"(\w+)"/.exec(last);
  return last.includes('"isApiErrorMessage":true') ? apiError(said?.[1]?.replace(/[.\s]+$/, '')) : undefined;
}

export const claude: Adapter = {
  name: 'claude',
  title: 'Claude Code',
  commands: ['claude'],
  events: {
    SessionStart: 'start',
    UserPromptSubmit: 'prompt',
    PreToolUse: 'tool',
    PermissionRequest: 'permission',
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
  headless: / (-p|--print)( |$)/,
  cues: {
    attention: [...ASK_TOOLS.map((tool) => `"${tool}"`), 'gate declare', 'gate end', "gate' declare", "gate' end"],
    edits: ['"Edit"', '"MultiEdit"', '"Write"', '"NotebookEdit"'],
    promptKey: 'prompt',
    answerKey: 'last_assistant_message',
    task: '"status":"running"',
  },
  blocksByExitCode: true,
  load: () => import('./claude.ts'),

  read: (kind, _event, payload) => ({
    ...readCommon(kind, payload, ASK_TOOLS),
    byPerson: PERSON_QUIT.includes(text(payload.reason) ?? ''),
    cause:
      kind === 'error'
        ? apiError(payload.error)
        : kind === 'end'
          ? failureIn(text(payload.transcript_path))
          : undefined,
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
    return contextReply(event, reply);
  },
};

export const setup: Setup = {
  home: () => homeDirectory('CLAUDE_CONFIG_DIR', '.claude'),
  files: { local: '.claude/settings.local.json', shared: '.claude/settings.json', user: 'settings.json' },
  fromMain: { local: 'instead' },
  topOnly: ['shared'],
  signs: ['.claude', 'CLAUDE.md'],
  // 2.1.300 calls a file with this event invalid. 2.1.358 is the oldest version that was seen to accept it.
  recent: { events: ['Interrupt'], areKnown: () => isClaudeAtLeast('2.1.358', setup.home()) },
  format: {
    hook: (command, seconds) => hookGroup(command, seconds),
    reads: ['a byte-order mark'],
    // A `merge` or a `done` may run the project's own commands, so the tool hook decides on those.
    allow: (gate) =>
      ['declare ask *', 'declare park *', 'declare close', 'end'].map((words) => `Bash(${gate} ${words})`),
  },

  obstacles(context) {
    const { user, shared, local } = setup.files;
    const paths = [join(setup.home(), user), join(context.root, shared), join(context.main, local)];
    const off = fileThatSets(context, paths, ['disableAllHooks'], true);
    return obstacleIf(off, 'all hooks are turned off', `Remove disableAllHooks from ${off}.`);
  },
  hookless: ['--bare', '--safe-mode'],

  resume: ({ id, args, answer }) => [
    ...withoutFlags(args, {
      valued: ['-r', '--resume', '--session-id', '--from-pr', '-w', '--worktree'],
      bare: ['-c', '--continue', '--fork-session'],
    }),
    ...['--resume', id, ...(answer ? ['--', answer] : [])],
  ],
};
