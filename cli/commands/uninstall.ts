import { command } from '../command.ts';

export const uninstall = command({
  usage: 'uninstall',
  describe: 'Undo init and keep the ledger',
  async run() {
    throw new Error('uninstall is not built yet.');
  },
});
