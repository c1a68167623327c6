import { command, jsonOption, NAME_HELP, NAME_HINT } from '../command.ts';

export const drop = command({
  usage: 'drop <names..>',
  describe: 'Put a session away with its worktree and branch, landed or not',
  hint: NAME_HINT,
  takesName: true,
  options: (yargs) =>
    yargs
      .parserConfiguration({ 'duplicate-arguments-array': true, 'parse-positional-numbers': false })
      .positional('names', { type: 'string', array: true, demandOption: true, default: undefined, describe: NAME_HELP })
      .option('yes', { alias: 'y', type: 'boolean', describe: 'Do it without asking' })
      .option('json', jsonOption),
  async run({ names, yes, json }) {
    const { runDrop } = await import('../sweep/drop.ts');
    return runDrop(names, { yes, json });
  },
});
