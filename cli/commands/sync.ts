import { MINUTE, SECOND } from '../../lib/host/units.ts';
import { command, jsonOption } from '../command.ts';
import { workspaceHere } from '../here.ts';
import { print, printJson } from '../output.ts';

export const sync = command({
  usage: 'sync [remote]',
  describe: 'Exchange the ledger with a remote; the first sync starts sharing',
  options: (yargs) =>
    yargs
      .positional('remote', { type: 'string', describe: 'Default: gate.remote, or origin' })
      .option('json', jsonOption),
  async run({ remote, json }) {
    const { syncLedger, syncText } = await import('../../lib/sharing/sync.ts');
    const workspace = await workspaceHere('write');
    // At a terminal, the silence may be someone typing a password.
    const synced = await syncLedger(
      workspace,
      remote ?? workspace.config.remote,
      process.stdin.isTTY ? 3 * MINUTE : 30 * SECOND,
    );
    if (json) printJson(synced);
    else print(syncText(synced));
    return 0;
  },
});
