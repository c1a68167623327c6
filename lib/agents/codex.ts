import { join } from 'node:path';
import type { Adapter } from './adapter.ts';
import { contextReply, field, list, readCommon } from './payload.ts';
import { fileThatSets, homeDirectory, hookGroup, isGateCommand, obstacleIf, type Setup, type Site } from './setup.ts';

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
  usesOwnShell: true,
  load: () => import('./codex.ts'),

  read: (kind, _event, payload) => readCommon(kind, payload, ASK_TOOLS),
  // An allowed stop prints nothing: any key that Codex does not expect fails the hook.
  reply: (_kind, event, reply) => contextReply(event, reply),
};

const configPath = (): string => join(setup.home(), 'config.toml');

/** The events whose hook Codex will skip. It trusts a hook by its place in the file and a hash of its entry. */
function untrustedEvents({ lookUp }: Site, path: string): string[] {
  const [hooks, states] = [lookUp(path, 'hooks'), lookUp(configPath(), 'hooks', 'state')];
  return Object.keys(codex.events).filter((event) => {
    const name = event.replace(/\B[A-Z]/g, '_$&').toLowerCase();
    return list(field(hooks, event)).some((group, groupIndex) =>
      list(field(group, 'hooks')).some((hook, index) => {
        const [command, timeout = 600] = [field(hook, 'command'), field(hook, 'timeout')];
        if (!isGateCommand(command)) return false;
        const entry = { event_name: name, hooks: [{ async: false, command, timeout, type: 'command' }] };
        const hash = `sha256:${process.getBuiltinModule('node:crypto').createHash('sha256').update(JSON.stringify(entry)).digest('hex')}`;
        const state = field(states, `${path}:${name}:${groupIndex}:${index}`);
        return field(state, 'trusted_hash') !== hash || field(state, 'enabled') === false;
      }),
    );
  });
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

  obstacles(site) {
    const { root, main, files, lookUp } = site;
    const path = files.user ?? files.local ?? '';
    const untrusted = untrustedEvents(site, path);
    const stray = Object.keys(lookUp(path) ?? {}).find((key) => key !== 'hooks' && key !== 'description');
    const off = fileThatSets(site, [configPath(), join(root, '.codex/config.toml')], ['features', 'hooks'], false);
    const level = [root, main].map((folder) => lookUp(configPath(), 'projects', folder, 'trust_level')).find(Boolean);
    return [
      ...obstacleIf(off, 'hooks are turned off', `Remove \`hooks = false\` from [features] in ${off}.`),
      ...obstacleIf(stray, `the unknown key "${stray}" disables all of ${path}`, 'Remove that key.'),
      ...obstacleIf(
        !files.user && level !== 'trusted',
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
};
