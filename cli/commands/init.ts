import { ADAPTERS } from '../../lib/agents/list.ts';
import { markFired } from '../../lib/store/fired.ts';
import { command } from '../command.ts';
import { currentRepo } from '../here.ts';
import { carryOut, dryRunOption, printTodo } from '../render/plan-output.ts';

export const init = command({
  usage: 'init',
  describe: 'Set this clone up: hooks for your agents and for git',
  options: (yargs) =>
    yargs.parserConfiguration({ 'duplicate-arguments-array': true }).options({
      agent: {
        type: 'string',
        array: true,
        requiresArg: true,
        describe: `Any of ${ADAPTERS.map(({ name }) => name).join(',')}. Default: those found here`,
      },
      govern: {
        type: 'boolean',
        describe: 'Put every session in this clone under the stop gate; --no-govern undoes it',
      },
      shared: { type: 'boolean', describe: 'Write hook files to commit, for the whole team' },
      user: { type: 'boolean', describe: 'Write to your own settings. They act only in repositories that ran init' },
      'dry-run': dryRunOption,
    }),
  async run({ agent, govern, shared, user, dryRun = false }) {
    if (shared && user) throw new Error('choose one of --shared and --user.');
    const { planInit } = await import('../../lib/install/init.ts');
    const repo = currentRepo();
    const plan = await planInit(repo, {
      names: agent?.flatMap((list) => list.match(/[^\s,]+/g) ?? list),
      scope: shared ? 'shared' : user ? 'user' : 'local',
      govern,
    });
    await carryOut(plan.steps, dryRun);
    // What is older than this is a person's own work.
    if (!dryRun) markFired(repo.commonDir, 'gate', 'init');
    printTodo([...plan.todo, ...plan.obstacles(), ...(dryRun ? [] : await plan.fetchLedger())]);
    return plan.incomplete ? 1 : 0;
  },
});
