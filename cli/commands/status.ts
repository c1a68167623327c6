import { boardOptions, lastOf } from '../board/options.ts';
import { command } from '../command.ts';

function branchName(typed: string | string[]): string {
  const name = lastOf(typed);
  // In CI, an empty variable would otherwise pass for a branch that has nothing against it.
  if (!name) throw new Error('--branch needs the name of a branch.');
  return name.replace(/^refs\/heads\//, '');
}

export const status = command({
  usage: 'status [dir..]',
  describe: 'Show the board: sessions that need a human, and debt',
  options: (yargs) =>
    boardOptions(yargs)
      .positional('dir', { type: 'string', array: true, describe: 'Repositories, or folders of them, for one board' })
      .option('branch', { type: 'string', requiresArg: true, coerce: branchName, describe: 'Only this branch' })
      .option('short', {
        type: 'boolean',
        conflicts: ['json', 'strict', 'html', 'watch', 'branch', 'all'],
        describe: 'One line for a prompt, empty when nothing needs you',
      })
      .option('watch', {
        type: 'boolean',
        conflicts: ['json', 'strict'],
        describe: 'Keep the board up to date; q quits',
      }),
  async run(options) {
    if (options.short) return (await import('../board/short.ts')).showShort(options.dir ?? []);
    const { showStatus, watchStatus } = await import('../board/status.ts');
    return options.watch ? watchStatus(options) : showStatus(options);
  },
});
