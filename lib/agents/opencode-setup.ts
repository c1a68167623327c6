import { join } from 'node:path';
import plugin from './opencode-plugin.js' with { type: 'text' };
import { homeDirectory, obstacleIf, type Setup } from './setup.ts';
import { withoutFlags } from './without-flags.ts';

// Apart from the adapter, because only the build can import the plugin as text.
export const setup: Setup = {
  home: () => join(homeDirectory('XDG_CONFIG_HOME', '.config'), 'opencode'),
  files: {
    local: '.opencode/plugins/git-gate.js',
    shared: '.opencode/plugins/git-gate.js',
    user: 'plugins/git-gate.js',
  },
  signs: ['.opencode', 'opencode.json', 'opencode.jsonc'],
  format: {
    plugin: (commands) => plugin.replace('COMMANDS = {}', () => `COMMANDS = ${JSON.stringify(commands, null, 2)}`),
  },

  obstacles: ({ files }) =>
    ['OPENCODE_PURE', ...(files.user ? [] : ['OPENCODE_DISABLE_PROJECT_CONFIG'])].flatMap((name) =>
      obstacleIf(/^(1|true)$/i.test(process.env[name] ?? ''), `${name} keeps the plugin from loading`, 'Unset it.'),
    ),
  hookless: ['--pure'],

  resume: ({ id, args, answer, headless }) => [
    ...withoutFlags(args, { valued: ['-s', '--session', '--prompt'], bare: ['-c', '--continue', '--fork'] }),
    ...['--session', id, ...(answer ? (headless ? ['--', answer] : [`--prompt=${answer}`]) : [])],
  ],
};
