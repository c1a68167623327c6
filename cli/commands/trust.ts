import { awaitingApproval } from '../../lib/config/awaiting-approval.ts';
import { loadConfig } from '../../lib/config/load-config.ts';
import { approve } from '../../lib/config/trust.ts';
import { counted, escaped } from '../../lib/host/text.ts';
import { command } from '../command.ts';
import { currentRepo } from '../here.ts';
import { confirm, isInteractive, print } from '../output.ts';

export const trust = command({
  usage: 'trust',
  describe: 'Approve the commands in .gitgate',
  async run() {
    const repo = currentRepo();
    const config = await loadConfig(repo);
    if (config.problems.length > 0) throw new Error(config.problems.join('\n'));
    const pending = await awaitingApproval(repo, config);
    if (pending.length === 0) {
      print('No command in .gitgate awaits approval.');
      return 0;
    }
    if (!isInteractive())
      throw new Error('trust needs a terminal: a person must read the commands in .gitgate and approve them.');

    print('.gitgate wants to run these as you:');
    for (const { name, command, files } of pending) {
      print(`  ${name}: ${escaped(command)}`);
      if (name === 'verify') print('    with whatever a branch holds when it is declared ready');
      for (const file of files) print(`    with ${escaped(file)} as it is now`);
    }
    if (!(await confirm('Approve?'))) throw new Error('nothing was approved.');
    approve(repo, pending);
    print(
      `Approved ${counted(pending.length, 'command')}. A change to the text or to those files needs approval again.`,
    );
    return 0;
  },
});
