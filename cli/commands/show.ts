import { command } from '../command.ts';

export const show = command({
  usage: 'show <id>',
  describe: 'Show one record in full',
  async run() {
    throw new Error('show is not built yet.');
  },
});
