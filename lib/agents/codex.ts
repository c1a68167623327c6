import { join } from 'node:path';
import { digest } from '../host/hash.ts';
import type { Adapter } from './adapter.ts';
import { contextReply, field, list, readCommon } from './payload.ts';
import {
  fileThatSets,
  homeDirectory,
  hookGroup,
  isGateCommand,
  type LaunchContext,
  obstacleIf,
  type Setup,
} from './setup.ts';
import { withoutFlags } from './without-flags.ts';

const ASK_TOOLS = ['request_user_input'];

export const codex: Adapter = {
  name: 'codex',
  title: 'Codex',
  commands: ['codex'],
  events: {
    SessionStart: 'start',
    UserPromptSubmit: 'prompt',
    PreToolUse: 'tool',
    PermissionRequest: 'permission',
    PostToolUse: 'result',
    Stop: 'stop',
    Interrupt: 'interrupt',
    SessionEnd: 'end',
  },
  sessionVariable: 'CODEX_SESSION_ID',
  // The sandbox's first process has the same name.
  isAgent: (proc) => proc.name === 'codex' && !proc.command().startsWith('codex-linux-sandbox'),
  isDaemon: (proc) => /\bapp-server\b/.test(proc.command().split(' ').slice(0, 4).join(' ')),
  headless: /^\S+( -\S+( [^-\s]\S*)?)* (exec|e|review)( |$)/,
  cues: {
    attention: ASK_TOOLS.map((tool) => `"${tool}"`),
    subagent: '"agent_id"',
    edits: ['*** Begin Patch'],
    promptKey: 'prompt',
    answerKey: 'last_assistant_message',
  },
  blocksByExitCode: true,
  usesOwnShell: true,
  load: () => import('./codex.ts'),

  read: (kind, _event, payload) => readCommon(kind, payload, ASK_TOOLS),
  reply: (_kind, event, reply) => contextReply(event, reply),
};

const configPath = (): string => join(setup.home(), 'config.toml');

/** The events whose hook Codex will skip. It trusts a hook by its place in the file and a hash of its entry. */
function untrustedEvents({ lookUp }: LaunchContext, path: string): string[] {
  const [hooks, states] = [lookUp(path, 'hooks'), lookUp(configPath(), 'hooks', 'state')];
  return Object.keys(codex.events).filter((event) => {
    const name = event.replace(/\B[A-Z]/g, '_$&').toLowerCase();
    return list(field(hooks, event)).some((group, groupIndex) =>
      list(field(group, 'hooks')).some((hook, index) => {
        const [command, timeout = 600] = [field(hook, 'command'), field(hook, 'timeout')];
        if (!isGateCommand(command)) return false;
        const entry = { event_name: name, hooks: [{ async: false, command, timeout, type: 'command' }] };
        const hash = `sha256:${digest('sha256', JSON.stringify(entry))}`;
        const state = field(states, `${path}:${name}:${groupIndex}:${index}`);
        return field(state, 'trusted_hash') !== hash || field(state, 'enabled') === false;
      }),
    );
  });
}

/** Any other first word is a prompt, `resume` or `fork`, which all open the terminal interface. */
const HEADLESS = /^(exec|e|review)$/;
const UTILITY =
  /^(agents|log(in|out)|mcp|plugin|(app|exec)-server|remote-control|completion|update|doctor|sandbox|debug|queue|(un)?archive|delete|migrate-\S+|features|help|--remote(=.*)?|--cloud)$/;

/** Codex keeps .git read-only in every sandbox, unless it is added to that of the main checkout. */
function canCommit(context: LaunchContext): boolean {
  const { root, main, args, lookUp } = context;
  const line = ` ${args.join(' ')} `;
  if (/ (--yolo|--dangerously-bypass-approvals-and-sandbox|--approve-for-me) /.test(line)) return true;
  const mode =
    /(?: -s ?| --sandbox[ =]|[ =]sandbox_mode=["']?)(read-only|workspace-write|danger-full-access)/.exec(line)?.[1] ??
    lookUp(join(root, '.codex/config.toml'), 'sandbox_mode') ??
    lookUp(configPath(), 'sandbox_mode');
  return mode === 'danger-full-access' || (root === main && / --add-dir[ =](\S*\/)?\.git\/? /.test(line));
}

export const setup: Setup = {
  home: () => homeDirectory('CODEX_HOME', '.codex'),
  files: { local: '.codex/hooks.json', shared: '.codex/hooks.json', user: 'hooks.json' },
  fromMain: { local: 'both', shared: 'both' },
  signs: ['.codex'],
  // Codex allows these two events 3 seconds at most.
  format: {
    hook: (command, seconds, kind) => hookGroup(command, kind === 'end' || kind === 'interrupt' ? 3 : seconds),
  },

  obstacles(context) {
    const { root, main, files, args, lookUp } = context;
    const path = files.user ?? files.local ?? '';
    const untrusted = args.includes('--dangerously-bypass-hook-trust') ? [] : untrustedEvents(context, path);
    const stray = Object.keys(lookUp(path) ?? {}).find((key) => key !== 'hooks' && key !== 'description');
    const off = fileThatSets(context, [configPath(), join(root, '.codex/config.toml')], ['features', 'hooks'], false);
    const level = [root, main].map((folder) => lookUp(configPath(), 'projects', folder, 'trust_level')).find(Boolean);
    return [
      ...obstacleIf(off, 'hooks are turned off', `Remove \`hooks = false\` from [features] in ${off}.`),
      ...obstacleIf(stray, `the unknown key "${stray}" disables all of ${path}`, 'Remove that key.'),
      ...obstacleIf(
        !files.user && level !== 'trusted' && !args.includes('--trust'),
        'the folder is not trusted, so its hooks are not read',
        `Start \`codex\` in ${main} and trust the folder.`,
      ),
      ...obstacleIf(
        untrusted.length > 0,
        `hooks that are not trusted are skipped without a word (${untrusted.join(', ')})`,
        `Start \`codex\` in ${main}, review the hooks when it asks or with /hooks, and trust them.`,
      ),
    ];
  },

  launch(context) {
    const { args } = context;
    if (args.some((arg) => UTILITY.test(arg))) return { warnings: [] };
    const headless = args.some((arg) => HEADLESS.test(arg));
    const warning = headless
      ? 'its sandbox keeps .git read-only, so it cannot commit, and work that it leaves will end as `asking`. See its --sandbox and --add-dir.'
      : 'its sandbox keeps .git read-only, so it cannot commit without your approval.';
    return {
      // The shared daemon would run the hooks with the environment of whichever terminal started it.
      args: headless || args.includes('--no-daemon') ? args : ['--no-daemon', ...args],
      warnings: canCommit(context) ? [] : [warning],
    };
  },

  resume: ({ id, args, answer }) => [
    ...withoutFlags(args, { valued: ['resume', 'fork'], bare: ['--last', '--all', '-'] }),
    ...['resume', '--', id, ...(answer ? [answer] : [])],
  ],
};
