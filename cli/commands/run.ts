import { messageOf } from '../../lib/host/errors.ts';
import { plain } from '../../lib/host/text.ts';
import { command } from '../command.ts';
import { currentRepo, workspaceHere } from '../here.ts';
import { warn } from '../output.ts';

const HINT = 'Name the command after `--`, as in `git gate run -- claude`.';

export const run = command({
  usage: 'run',
  describe: 'Launch an agent as a governed session: run [--worktree NAME] -- CMD…',
  hint: HINT,
  options: (yargs) =>
    yargs
      .option('worktree', {
        type: 'string',
        nargs: 1,
        describe: 'Work in this worktree, made with a branch of that name if need be',
      })
      .option('from', { type: 'string', nargs: 1, describe: 'Cut a new branch from this commit. Default: HEAD' }),
  async run({ worktree, from, '--': words }) {
    const [file, ...args] = ((words as string[] | undefined) ?? []).map(String);
    if (!file) throw new Error(`there is nothing to run. ${HINT}`);
    if (from !== undefined && worktree === undefined) throw new Error('--from needs --worktree NAME.');
    const { runGoverned } = await import('../run-governed.ts');
    if (worktree === undefined) return runGoverned({ repo: currentRepo(), file, args });
    const { worktreeForRun } = await import('../../lib/session/run-worktree.ts');
    const repo = await worktreeForRun(await workspaceHere('write'), worktree, from, (line) =>
      warn(`git gate: ${line}`),
    );
    // The command may be a script that launches any of the agents.
    const { wireNewWorktree } = await import('../../lib/install/agents/new-worktree.ts');
    for (const todo of await wireNewWorktree(repo).catch((error) => [messageOf(error)]))
      warn(`git gate: ${plain(todo, 2000)}`);
    return runGoverned({ repo, cwd: repo.root, file, args });
  },
});
