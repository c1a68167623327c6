import { command } from '../command.ts';

export const clean = command({
  usage: 'clean',
  describe: 'End processes that finished sessions left',
  async run() {
    throw new Error('clean is not built yet.');
  },
});
