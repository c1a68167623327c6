import { command } from '../command.ts';

export const restore = command({
  usage: 'restore [name]',
  describe: 'Bring a swept worktree back',
  async run() {
    throw new Error('restore is not built yet.');
  },
});
