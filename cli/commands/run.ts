import { basename } from 'node:path';
import { ADAPTERS } from '../../lib/agents/list.ts';
import { requireWorktree } from '../../lib/config/workspace.ts';
import { reportText } from '../../lib/debt/report-text.ts';
import { isVisible, topOf } from '../../lib/git/repo.ts';
import { worktreeNamed } from '../../lib/git/worktrees.ts';
import { messageOf } from '../../lib/host/errors.ts';
import { exitLike, runInForeground } from '../../lib/host/foreground.ts';
import { plain } from '../../lib/host/text.ts';
import { RUN_VARIABLE } from '../../lib/session/find-session.ts';
import { beginRun, endRun, followChild } from '../../lib/session/run.ts';
import { logError } from '../../lib/store/error-log.ts';
import type { Marker } from '../../lib/store/schemas.ts';
import { command, currentRepo, workspaceHere } from '../command.ts';
import { warn } from '../output.ts';

const HINT = 'Name the command after `--`, as in `git gate run -- claude`.';

export const run = command({
  usage: 'run',
  describe: 'Launch an agent as a governed session: run [--worktree NAME] -- CMD…',
  hint: HINT,
  options: (yargs) =>
    yargs.option('worktree', {
      type: 'string',
      nargs: 1,
      describe: 'Work in this worktree, made with a branch of that name if need be',
    }),
  async run({ worktree, '--': words }) {
    const [file, ...args] = ((words as string[] | undefined) ?? []).map(String);
    if (!file) throw new Error(`there is nothing to run. ${HINT}`);
    const repo = worktree === undefined ? currentRepo() : await worktreeNamed(currentRepo(), worktree);
    const adapter = ADAPTERS.find(({ commands }) => commands.includes(basename(file)));
    const workspace = await workspaceHere('write', repo);
    requireWorktree(workspace);

    const cwd = worktree === undefined ? undefined : repo.root;
    if (cwd) warn(`git gate: working in ${plain(cwd, 1000)}`);
    const launch =
      adapter && (await (await import('../../lib/install/launch.ts')).prepareLaunch(repo, adapter, args, cwd ?? '.'));
    for (const note of launch?.notes ?? []) warn(`git gate: ${plain(note, 2000)}`);

    const { session, context } = await beginRun(workspace, ADAPTERS, adapter?.name);
    warn(context);
    const failed = (error: unknown): void => {
      logError(repo.commonDir, 'run', error);
      warn(`git gate: ${messageOf(error)}`);
    };
    const ending = await runInForeground(file, launch?.args ?? args, {
      cwd,
      env: { ...process.env, [RUN_VARIABLE]: session.id },
      onSpawn: (pid) => followChild(workspace.store, session.id, pid).catch(failed),
    });
    if (ending.error) warn(`git gate: ${ending.error}`);

    try {
      // The agent may have removed its own worktree.
      const home = isVisible(repo) ? repo : topOf(repo.commonDir);
      const { report, session: last } = await endRun(await workspaceHere('write', home), session.id, ending);
      // Other worktrees' debt was told at the start, or is that of other sessions.
      const isNew = ({ session: leaver, findings }: Marker): boolean =>
        (!leaver || leaver === last?.id) && findings.some(({ since }) => since >= session.started);
      warn(report ? reportText({ ...report, elsewhere: report.elsewhere.filter(isNew) }, 5) : '');
      if (last?.id === session.id && adapter)
        warn(`git gate: none of ${adapter.title}'s hooks fired, so its stops were not gated. Run \`git gate doctor\`.`);
      if (last?.failure) warn(`git gate: recorded as error: ${last.failure.cause}.`);
      else if (last?.id === session.id && last.declaration?.automatic)
        warn(`git gate: recorded as ${last.state}: ${last.declaration.reason ?? 'committed, with no declaration'}.`);
    } catch (error) {
      failed(error);
    }
    return exitLike(ending);
  },
});
