import { withDeadline } from '../../lib/host/async.ts';
import { logError } from '../../lib/host/error-log.ts';
import { MINUTE } from '../../lib/host/units.ts';
import { finishEnding } from '../../lib/session/end.ts';
import { command, currentRepo, lookHere } from '../command.ts';

const LIFETIME = MINUTE;

/** Finishes, in the background, what an end hook had no time for. */
export const worker = command({
  usage: 'worker <job>',
  describe: false,
  options: (yargs) => yargs.positional('job', { choices: ['end'] as const }),
  async run() {
    const repo = currentRepo();
    const late = (): never => {
      throw new Error('ran out of time');
    };
    await withDeadline(lookHere('hook', repo).then(finishEnding), LIFETIME, late).catch((error) =>
      logError(repo.commonDir, 'worker', error),
    );
    return 0;
  },
});
