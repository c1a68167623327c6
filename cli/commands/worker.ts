import { sleep, withDeadline } from '../../lib/host/async.ts';
import { findProcess } from '../../lib/host/processes.ts';
import { MINUTE } from '../../lib/host/units.ts';
import { refreshDebt } from '../../lib/session/refresh.ts';
import { logError } from '../../lib/store/error-log.ts';
import { finishEnd } from '../../lib/sweep/finish-end.ts';
import { command } from '../command.ts';
import { currentRepo, workspaceHere } from '../here.ts';

/** Long enough to wait for another publisher and then to meet a silent remote, so that this failure is recorded too. */
const LIFETIME = 3 * MINUTE;
const LONGEST_PUSH = 10 * MINUTE;

async function outlast(pid: number): Promise<void> {
  const start = Date.now();
  while (Date.now() - start < LONGEST_PUSH && (await findProcess(pid))) await sleep(20 + (Date.now() - start) / 20);
}

/** Does in the background what a hook had no time for, or must not wait for. */
export const worker = command({
  usage: 'worker <job>',
  describe: false,
  options: (yargs) =>
    yargs
      .positional('job', { choices: ['end', 'notify', 'publish'] as const })
      .option('session', { type: 'string', describe: 'The session that is ending, or that needs a human' })
      .option('after', { type: 'number', describe: 'Wait for this process, a push, to exit' }),
  async run({ job, after, session }) {
    const repo = currentRepo();
    const work = async (): Promise<void> => {
      const workspace = await workspaceHere('try', repo);
      if (job === 'end') return void (await finishEnd(workspace, await refreshDebt(workspace, { only: { session } })));
      if (job === 'notify') return (await import('../../lib/morning/notify.ts')).notify(workspace, session ?? '');
      const { publishUnattended } = await import('../../lib/sharing/unattended.ts');
      await publishUnattended(workspace);
    };
    const late = (): never => {
      throw new Error('ran out of time');
    };
    if (after) await outlast(after);
    await withDeadline(work(), LIFETIME, late).catch((error) => logError(repo.commonDir, `worker ${job}`, error));
    return 0;
  },
});
