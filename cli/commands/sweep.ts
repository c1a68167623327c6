import { parseDuration } from '../../lib/host/units.ts';
import { command, jsonOption } from '../command.ts';

export const sweep = command({
  usage: 'sweep',
  describe: 'Remove stale worktrees and leftover branches, with a way back',
  options: (yargs) =>
    yargs
      .option('older-than', {
        type: 'string',
        coerce: parseDuration,
        describe: 'How long a worktree must have been idle, such as 12h [default: 5d]',
      })
      .option('landed', { type: 'boolean', describe: 'Take landed work at once, and nothing else' })
      .option('rescue', { type: 'boolean', describe: 'Also take those with uncommitted work, saving it first' })
      .option('purge', { type: 'boolean', describe: 'Delete the rescues for good, and sweep nothing' })
      .option('yes', { alias: 'y', type: 'boolean', describe: 'Act without asking' })
      .option('json', jsonOption),
  async run({ olderThan, landed, rescue, purge, yes, json }) {
    if (purge && (rescue || landed))
      throw new Error(`--purge deletes rescues and --${rescue ? 'rescue' : 'landed'} makes them. Run one at a time.`);
    const { runPurge, runSweep } = await import('../sweep/index.ts');
    return (purge ? runPurge : runSweep)({ olderThan, landed, rescue, yes, json });
  },
});
