import { basename } from 'node:path';
import { command } from '../command.ts';
import { print } from '../output.ts';

const SHELLS = ['bash', 'zsh', 'fish'];

export const completion = command({
  usage: 'completion [shell]',
  describe: 'Print a completion script for `git gate` and `git-gate`',
  options: (yargs) => yargs.positional('shell', { choices: SHELLS, describe: 'Default: $SHELL, or else bash' }),
  async run({ shell = SHELLS.find((name) => name === basename(process.env.SHELL ?? '')) ?? 'bash' }) {
    const { SCRIPTS } = await import('../../lib/install/completion.ts');
    print(SCRIPTS[shell] ?? '');
    return 0;
  },
});
