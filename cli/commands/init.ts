import { command } from '../command.ts';

export const init = command({
  usage: 'init',
  describe: 'Wire agent hooks, git hooks and the fetch refspec',
  async run() {
    throw new Error('init is not built yet.');
  },
});
