import { requireWorktree } from '../../lib/config/workspace.ts';
import { hasDebt, reportText } from '../../lib/debt/report-text.ts';
import { viewerOf } from '../../lib/session/by-hand.ts';
import { refreshDebt } from '../../lib/session/refresh.ts';
import { command, jsonOption } from '../command.ts';
import { workspaceHere } from '../here.ts';
import { print, printJson } from '../output.ts';
import { readerOf } from '../reader.ts';
import { reportJson } from '../render/report-json.ts';

export const check = command({
  usage: 'check',
  describe: 'Run the checks and write nothing; exit 1 on debt',
  options: (yargs) => yargs.option('json', jsonOption),
  async run({ json }) {
    const workspace = await workspaceHere('read');
    requireWorktree(workspace);
    const report = await refreshDebt(workspace, { viewer: await viewerOf(workspace) });
    if (json) printJson(reportJson(report));
    else print(reportText(report, 100, await readerOf(workspace)));
    return hasDebt(report) ? 1 : 0;
  },
});
