import { boardOptions } from '../board/options.ts';
import { command } from '../command.ts';

export const status = command({
  usage: 'status',
  describe: 'Show the board: sessions that need a human, and debt',
  options: (yargs) =>
    boardOptions(yargs).option('watch', {
      type: 'boolean',
      conflicts: ['json', 'strict'],
      describe: 'Keep the board up to date; q quits',
    }),
  async run(options) {
    const { showStatus, watchStatus } = await import('../board/status.ts');
    return options.watch ? watchStatus(options) : showStatus(options);
  },
});
