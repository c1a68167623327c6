import { command, jsonOption } from '../command.ts';

export const show = command({
  usage: 'show <name>',
  describe: 'Show what a session did, how it ended and what to run next',
  options: (yargs) =>
    yargs
      .positional('name', {
        type: 'string',
        demandOption: true,
        describe: "A branch, a worktree's name, or an id from status or log",
      })
      .option('json', jsonOption),
  async run({ name, json }) {
    const { showRecord } = await import('../board/show.ts');
    return showRecord(name, json);
  },
});
