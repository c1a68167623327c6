import { loadConfig } from '../../lib/checks/config.ts';
import { approvalFor, approve, isApproved } from '../../lib/checks/trust.ts';
import { counted, escaped } from '../../lib/host/text.ts';
import { command, currentRepo } from '../command.ts';
import { confirm, isInteractive, print } from '../output.ts';

export const trust = command({
  usage: 'trust',
  describe: 'Approve the commands in .gitgate',
  async run() {
    const repo = currentRepo();
    const { checks, nudge, committedNudge, problems } = await loadConfig(repo);
    if (problems.length > 0) throw new Error(problems.join('\n'));
    const commands = [
      ...checks.flatMap(({ name, settings }) =>
        settings.command && settings.committed ? [{ name, text: settings.command }] : [],
      ),
      ...(nudge && committedNudge ? [{ name: 'nudge', text: nudge }] : []),
    ];
    const approvals = await Promise.all(
      commands.map(async ({ name, text }) => ({ name, ...(await approvalFor(repo, text)) })),
    );
    const pending = approvals.filter((approval) => !isApproved(repo, approval));
    if (pending.length === 0) {
      print(commands.length > 0 ? 'Every command in .gitgate is approved.' : '.gitgate has no commands to approve.');
      return 0;
    }
    if (!isInteractive())
      throw new Error('trust needs a terminal: a person must read the commands in .gitgate and approve them.');

    print('.gitgate wants to run these as you, at session start and end or after a declaration:');
    for (const { name, command, files } of pending) {
      print(`  ${name}: ${escaped(command)}`);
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
