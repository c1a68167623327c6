import { command } from '../command.ts';

export const gitHook = command({
  usage: 'git-hook <name> [args..]',
  describe: false,
  async run() {
    throw new Error('git-hook is not built yet.');
  },
});
