import { command, jsonOption } from '../command.ts';

export const restore = command({
  usage: 'restore [name]',
  describe: 'Bring a swept worktree or branch back, or list the rescues',
  options: (yargs) =>
    yargs
      .positional('name', { type: 'string', describe: "A rescue's name, or the worktree's path or branch" })
      .option('to', { type: 'string', requiresArg: true, describe: 'Another place to put it' })
      .option('json', jsonOption),
  async run({ name, to, json }) {
    if (to !== undefined && !(name && to))
      throw new Error('--to needs a rescue and a path: `git gate restore NAME --to PATH`.');
    const { runList, runRestore } = await import('../sweep/index.ts');
    return name ? runRestore(name, to, json) : runList(json);
  },
});
