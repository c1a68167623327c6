import { command } from '../command.ts';

export const completion = command({
  usage: 'completion',
  describe: 'Print a shell completion script',
  async run() {
    throw new Error('completion is not built yet.');
  },
});
