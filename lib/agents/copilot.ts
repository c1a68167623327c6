import { join } from 'node:path';
import { isWithin } from '../host/files.ts';
import type { Adapter } from './adapter.ts';
import { field, list, readCommon, text } from './payload.ts';
import { fileThatSets, homeDirectory, obstacleIf, type Setup } from './setup.ts';
import { withoutFlags } from './without-flags.ts';

/** The second is its spelling in Claude Code's file. */
const ASK_TOOLS = ['ask_user', 'AskUserQuestion'];

export const copilot: Adapter = {
  name: 'copilot',
  title: 'Copilot CLI',
  commands: ['copilot'],
  events: {
    sessionStart: 'start',
    userPromptSubmitted: 'prompt',
    preToolUse: 'tool',
    postToolUse: 'result',
    agentStop: 'stop',
    sessionEnd: 'end',
  },
  sessionVariable: 'COPILOT_AGENT_SESSION_ID',
  // A subagent's shell has an id that no hook ever sees.
  hint: 'COPILOT_CLI=1',
  isAgent: (proc) => proc.name === 'copilot' || /^\S*\/copilot( |$)/.test(proc.command()),
  headless: / (-p|--prompt)([ =]|$)/,
  cues: {
    attention: ASK_TOOLS.map((tool) => `"${tool}"`),
    edits: ['"edit"', '"create"', '"Edit"', '"Write"', '*** Begin Patch'],
    promptKey: 'prompt',
  },
  load: () => import('./copilot.ts'),

  // Claude Code's own payloads have no timestamp, and always a transcript.
  recognises: (payload, calledAs) =>
    calledAs === 'claude' &&
    'timestamp' in payload &&
    ('COPILOT_PROJECT_DIR' in process.env || (text(payload.transcript_path)?.includes('/session-state/') ?? true)),

  read(kind, _event, payload) {
    const { toolName: tool_name, toolArgs: tool_input } = payload;
    return {
      ...readCommon(kind, { tool_name, tool_input, ...payload }, ASK_TOOLS),
      subagent: text(payload.parentAgentId ?? payload.parent_agent_id) !== undefined,
      anonymous: true,
      logsHooks: true,
      byPerson: payload.reason === 'user_exit',
      cause: payload.reason === 'error' ? 'Copilot reported an error' : undefined,
      output: text(field(payload.toolResult, 'textResultForLlm') ?? field(payload.tool_result, 'text_result_for_llm')),
    };
  },
  // Claude Code's nested form is dropped, even from Claude Code's file.
  reply: (_kind, _event, { context }) => (context ? { additionalContext: context } : undefined),
};

export const setup: Setup = {
  home: () => homeDirectory('COPILOT_HOME', '.copilot'),
  files: { local: '.github/hooks/git-gate.json', shared: '.github/hooks/git-gate.json', user: 'hooks/git-gate.json' },
  signs: ['.github/copilot', '.github/copilot-instructions.md', '.github/hooks'],
  shell: 'bash',
  format: { skeleton: { version: 1 }, hook: (command, timeoutSec) => ({ type: 'command', command, timeoutSec }) },

  obstacles(context) {
    const { root, directory, files, lookUp } = context;
    const own = ['config.json', 'settings.json'].map((name) => join(setup.home(), name));
    const project = ['settings.json', 'settings.local.json'].map((name) => join(root, '.github/copilot', name));
    const off = fileThatSets(context, [...own, ...project], ['disableAllHooks'], true);
    const trusted =
      ['GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS', 'COPILOT_ALLOW_ALL'].some((name) => process.env[name] === 'true') ||
      own.some((path) => list(lookUp(path, 'trustedFolders')).some((folder) => isWithin(directory, String(folder))));
    return [
      ...obstacleIf(off, 'all hooks are turned off', `Remove disableAllHooks from ${off}.`),
      ...obstacleIf(
        !files.user && !trusted,
        'the folder is not trusted, so `copilot -p` skips its hooks without a word',
        `Start \`copilot\` in ${root} and trust the folder for future sessions.`,
      ),
    ];
  },

  resume: ({ id, args, answer, headless }) => [
    ...withoutFlags(args, {
      valued: ['--resume', '--session-id', '-p', '--prompt', '-i', '--interactive'],
      bare: ['--continue'],
    }),
    ...[`--resume=${id}`, ...(answer ? [`--${headless ? 'prompt' : 'interactive'}=${answer}`] : [])],
  ],
};
