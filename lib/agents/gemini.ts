import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isWithin } from '../host/files.ts';
import type { Adapter } from './adapter.ts';
import { contextReply, field, list, readCommon, text } from './payload.ts';
import { fileThatSets, hookGroup, type LaunchContext, obstacleIf, type Setup } from './setup.ts';
import { withoutFlags } from './without-flags.ts';

const ASK_TOOLS = ['ask_user', 'exit_plan_mode'];
const HOOK_NAME = 'git-gate';

export const gemini: Adapter = {
  name: 'gemini',
  title: 'Gemini CLI',
  commands: ['gemini'],
  events: {
    SessionStart: 'start',
    BeforeAgent: 'prompt',
    BeforeTool: 'tool',
    AfterTool: 'result',
    AfterAgent: 'stop',
    SessionEnd: 'end',
  },
  hint: 'GEMINI_CLI=1',
  isAgent: (proc) => /^\S*node\S*( -\S+)* \S*\/(gemini(\.js)?|gemini-cli\/dist\/index\.js)( |$)/.test(proc.command()),
  headless: / (-p|--prompt)([ =]|$)/,
  cues: {
    attention: ASK_TOOLS.map((tool) => `"${tool}"`),
    edits: ['"write_file"', '"replace"'],
    promptKey: 'prompt',
    answerKey: 'prompt_response',
  },
  load: () => import('./gemini.ts'),

  read: (kind, _event, payload) => ({
    ...readCommon(kind, payload, ASK_TOOLS),
    // The terminal interface does not wait for the start hook, and drops its reply after /clear.
    mayDropContext: true,
    output: text(field(payload.tool_response, 'llmContent')),
    fingerprint: JSON.stringify([payload.timestamp, text(payload.prompt_response)?.length]),
  }),
  reply(_kind, event, reply) {
    // Nothing shows whether a start's reply got through, so it is left to the first prompt.
    return reply.kept ? undefined : contextReply(event, reply);
  },
};

function isTrusted({ directory, args, lookUp }: LaunchContext): boolean {
  const { GEMINI_CLI_TRUST_WORKSPACE: forced, GEMINI_CLI_TRUSTED_FOLDERS_PATH: path } = process.env;
  if (forced === 'true' || forced === 'false') return forced === 'true';
  const settings = join(setup.home(), setup.files.user);
  if (args.includes('--skip-trust') || lookUp(settings, 'security', 'folderTrust', 'enabled') === false) return true;
  const [longest] = Object.entries(lookUp(path || join(setup.home(), 'trustedFolders.json')) ?? {})
    .filter(([folder, level]) => isWithin(directory, level === 'TRUST_PARENT' ? dirname(folder) : folder))
    .sort(([a], [b]) => b.length - a.length);
  return longest !== undefined && longest[1] !== 'DO_NOT_TRUST';
}

export const setup: Setup = {
  home: () => join(process.env.GEMINI_CLI_HOME || homedir(), '.gemini'),
  files: { local: '.gemini/settings.json', shared: '.gemini/settings.json', user: 'settings.json' },
  topOnly: ['local', 'shared'],
  signs: ['.gemini', 'GEMINI.md'],
  shell: 'bash',
  format: { hook: (command, seconds) => hookGroup(command, seconds * 1000, { name: HOOK_NAME }), reads: ['comments'] },

  obstacles(context) {
    const paths = [join(setup.home(), setup.files.user), join(context.directory, setup.files.local)];
    const off = fileThatSets(context, paths, ['hooksConfig', 'enabled'], false);
    const disabled = paths.find((path) => list(context.lookUp(path, 'hooksConfig', 'disabled')).includes(HOOK_NAME));
    return [
      ...obstacleIf(off, 'hooks are turned off', `Remove hooksConfig.enabled from ${off}.`),
      ...obstacleIf(disabled, "the gate's hooks are disabled", `Take it out of hooksConfig.disabled in ${disabled}.`),
      ...obstacleIf(
        !isTrusted(context),
        'the folder is not trusted, so no hooks run',
        `Start \`gemini\` in ${context.root} and trust the folder.`,
      ),
    ];
  },

  launch: () => ({
    warnings: process.env.GITHUB_SHA
      ? ['with GITHUB_SHA set, it hides this run from its hooks. Use `git gate init --govern` to gate its stops.']
      : [],
  }),

  resume: ({ id, args, answer, headless }) => [
    ...withoutFlags(args, {
      valued: ['-r', '--resume', '--session-id', '-p', '--prompt', '-i', '--prompt-interactive', '-w', '--worktree'],
    }),
    ...['--resume', id, ...(answer ? [`--prompt${headless ? '' : '-interactive'}=${answer}`] : [])],
  ],
};
