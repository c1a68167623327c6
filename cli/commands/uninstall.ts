import { command } from '../command.ts';
import { currentRepo } from '../here.ts';
import { carryOut, dryRunOption, printTodo } from '../render/plan-output.ts';

export const uninstall = command({
  usage: 'uninstall',
  describe: 'Undo what init did in this clone. The ledger and any rescues stay',
  options: (yargs) =>
    yargs.options({
      shared: { type: 'boolean', describe: "Also remove the hooks that came with the repository's commits" },
      user: { type: 'boolean', describe: 'Also remove those that another clone put in your own settings' },
      'dry-run': dryRunOption,
    }),
  async run({ shared = false, user = false, dryRun = false }) {
    const { planUninstall } = await import('../../lib/install/uninstall.ts');
    const plan = await planUninstall(currentRepo(), { shared, user });
    await carryOut(plan.steps, dryRun);
    printTodo(plan.todo);
    return plan.incomplete ? 1 : 0;
  },
});
