import { command, jsonOption } from '../command.ts';

export const show = command({
  usage: 'show <id>',
  describe: 'Show one record in full',
  options: (yargs) =>
    yargs
      .positional('id', { type: 'string', demandOption: true, describe: 'An id from status or log, or its start' })
      .option('json', jsonOption),
  async run({ id, json }) {
    const { showRecord } = await import('../board/show.ts');
    return showRecord(id, json);
  },
});
