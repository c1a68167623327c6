import { command } from '../command.ts';

export const sweep = command({
  usage: 'sweep',
  describe: 'Remove stale worktrees, losing nothing',
  async run() {
    throw new Error('sweep is not built yet.');
  },
});
