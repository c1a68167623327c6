import { command, jsonOption, NAME_HELP } from '../command.ts';

export const show = command({
  usage: 'show <name>',
  describe: 'Show what a session did, how it ended and what to run next',
  takesName: true,
  options: (yargs) =>
    yargs
      .positional('name', {
        type: 'string',
        demandOption: true,
        describe: NAME_HELP,
      })
      .option('json', jsonOption),
  async run({ name, json }) {
    const { showRecord } = await import('../board/show.ts');
    return showRecord(name, json);
  },
});
