import { requireWorktree } from '../../lib/config/workspace.ts';
import { hasDebt, reportText } from '../../lib/debt/report-text.ts';
import { isWritable } from '../../lib/git/access.ts';
import { inSandbox } from '../../lib/host/processes.ts';
import { endByHand } from '../../lib/session/by-hand.ts';
import { callingSession } from '../../lib/session/find-session.ts';
import { hasHooks, requestText } from '../../lib/session/request-line.ts';
import { openStore } from '../../lib/store/open-store.ts';
import { finishEnd } from '../../lib/sweep/finish-end.ts';
import { command, jsonOption } from '../command.ts';
import { currentRepo, workspaceHere } from '../here.ts';
import { print, printJson } from '../output.ts';
import { readerOf } from '../reader.ts';
import { reportJson } from '../render/report-json.ts';

export const end = command({
  usage: 'end',
  describe: "Run the checks and record this worktree's debt",
  options: (yargs) =>
    yargs.option('strict', { type: 'boolean', describe: 'Exit 1 on debt' }).option('json', jsonOption),
  async run({ strict, json }) {
    const repo = currentRepo();
    const confined = !isWritable(repo.commonDir) || (await inSandbox());
    const session = confined ? await callingSession(await openStore(repo, 'read')) : undefined;
    if (session && hasHooks(session)) {
      if (json) printJson({ state: 'unknown', request: requestText(session) });
      else print(requestText(session));
      return strict ? 1 : 0;
    }
    const workspace = await workspaceHere('write', repo);
    requireWorktree(workspace);
    const report = await finishEnd(workspace, await endByHand(workspace));
    if (json) printJson(reportJson(report));
    else print(reportText(report, 5, await readerOf(workspace)));
    return strict && hasDebt(report) ? 1 : 0;
  },
});
