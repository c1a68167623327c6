import { command, jsonOption, NAME_HELP, NAME_HINT } from '../command.ts';

export const show = command({
  usage: 'show <name>',
  describe: 'Show what a session did, how it ended and what to run next',
  hint: NAME_HINT,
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
