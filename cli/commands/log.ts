import { command } from '../command.ts';

export const log = command({
  usage: 'log',
  describe: 'List past records',
  async run() {
    throw new Error('log is not built yet.');
  },
});
