import { parseDuration } from '../../lib/host/units.ts';
import { command, jsonOption } from '../command.ts';

export const log = command({
  usage: 'log',
  describe: 'List past records, the latest first',
  options: (yargs) =>
    yargs
      .option('max-count', { alias: 'n', type: 'number', requiresArg: true, describe: 'How many; 50 by default' })
      .option('all', { type: 'boolean', conflicts: 'max-count', describe: 'List them all' })
      .option('kind', { choices: ['session', 'worktree', 'marker', 'ack'] as const, describe: 'Only this kind' })
      .option('branch', { type: 'string', requiresArg: true, describe: 'Only on this branch' })
      .option('since', { type: 'string', coerce: parseDuration, describe: 'Only from this long ago, such as 12h' })
      .option('mine', { type: 'boolean', describe: "Only this clone's" })
      .option('json', jsonOption),
  async run(options) {
    const { maxCount = 1 } = options;
    if (!Number.isSafeInteger(maxCount) || maxCount < 1) throw new Error('-n needs a whole number of 1 or more.');
    const { showLog } = await import('../board/log.ts');
    await showLog(options);
    return 0;
  },
});
