import { command } from '../command.ts';

export const sync = command({
  usage: 'sync [remote]',
  describe: 'Exchange the ledger with a remote',
  async run() {
    throw new Error('sync is not built yet.');
  },
});
