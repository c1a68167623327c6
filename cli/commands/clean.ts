import { parseDuration } from '../../lib/host/units.ts';
import { command, jsonOption } from '../command.ts';

export const clean = command({
  usage: 'clean',
  describe: 'End processes that finished sessions left',
  options: (yargs) =>
    yargs
      .option('grace', {
        type: 'string',
        coerce: parseDuration,
        describe: 'The wait between TERM and KILL [default: 5s]',
      })
      .option('yes', { alias: 'y', type: 'boolean', describe: 'Act without asking' })
      .option('json', jsonOption),
  async run({ grace, yes, json }) {
    const { runClean } = await import('../sweep/index.ts');
    return runClean({ grace, yes, json });
  },
});
