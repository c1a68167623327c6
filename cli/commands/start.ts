import { ADAPTERS } from '../../lib/agents/list.ts';
import { requireWorktree } from '../../lib/config/workspace.ts';
import { isWritable } from '../../lib/git/access.ts';
import { startByHand } from '../../lib/session/by-hand.ts';
import { startUnrecorded } from '../../lib/session/start.ts';
import { command, jsonOption } from '../command.ts';
import { currentRepo, workspaceHere } from '../here.ts';
import { print, printJson, warn } from '../output.ts';
import { findingJson } from '../render/report-json.ts';

export const start = command({
  usage: 'start',
  describe: 'Open a session and print the debt that it inherits',
  options: (yargs) => yargs.option('json', jsonOption),
  async run({ json }) {
    const repo = currentRepo();
    if (!isWritable(repo.commonDir)) {
      warn(`git gate: ${repo.commonDir} is read-only, so this session is not recorded.`);
      const { context: text } = await startUnrecorded(repo);
      if (json) printJson({ session: null, text });
      else print(text);
      return 0;
    }
    const workspace = await workspaceHere('write', repo);
    requireWorktree(workspace);
    const { session, debt, context: text } = await startByHand(workspace, ADAPTERS);
    const findings = debt.here?.findings.map((finding) => findingJson(finding)) ?? [];
    if (json) printJson({ session: session.id, state: findings.length > 0 ? 'debt' : 'ok', findings, text });
    else print(text);
    return 0;
  },
});
