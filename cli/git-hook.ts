// What the scripts in .githooks call: `git-hook pre-push REMOTE` and `git-hook post-checkout LEDGERS [new-worktree]`.
import { readFileSync } from 'node:fs';
import { isWritable } from '../lib/git/access.ts';
import { parsePushedRefs } from '../lib/git/caller.ts';
import { namedRepo } from '../lib/git/named-repo.ts';
import { findRepo, type Repo } from '../lib/git/repo.ts';
import { withDeadline } from '../lib/host/async.ts';
import { plain } from '../lib/host/text.ts';
import { SECOND } from '../lib/host/units.ts';
import { onCheckout } from '../lib/sharing/post-checkout.ts';
import { debtBeforePush } from '../lib/sharing/pre-push.ts';
import { publishAfterPush } from '../lib/sharing/unattended.ts';
import { logError } from '../lib/store/error-log.ts';
import { markFired } from '../lib/store/fired.ts';
import { exitWith } from './exit.ts';
import { workspaceHere } from './here.ts';
import { warn } from './output.ts';

/** .githooks/pre-push stops the push on this code alone. */
const BLOCKED = 75;
/** For everything, such as a ledger lock that is never released. */
const DEADLINE = 4 * SECOND;

async function prePush(repo: Repo, remote: string): Promise<number> {
  const workspace = await workspaceHere('try', repo);
  const pushed = parsePushedRefs(
    process.getBuiltinModule('node:tty').isatty(0) ? '' : readFileSync(0, 'utf8'),
    workspace.refs.branch,
  );
  const { text, blocked } = await debtBeforePush(workspace, pushed);
  warn(text);
  if (blocked) return BLOCKED;
  warn(await publishAfterPush(workspace, remote));
  return 0;
}

async function wire(repo: Repo): Promise<void> {
  const { wireNewWorktree } = await import('../lib/install/agents/new-worktree.ts');
  for (const todo of await wireNewWorktree(repo)) warn(`git gate: ${plain(todo, 2000)}`);
}

async function postCheckout(repo: Repo, ledgers: string, occasion?: string): Promise<number> {
  if (occasion === 'new-worktree' && isWritable(repo.commonDir))
    await wire(repo).catch((error) => logError(repo.commonDir, 'new worktree', error));
  warn(await onCheckout(await workspaceHere('try', repo), ledgers));
  return 0;
}

async function main([hook = '', argument = '', occasion]: string[]): Promise<number> {
  // Under `git --git-dir=…`, a hook runs wherever the user stands, which may be in another repository.
  const repo = process.env.GIT_GATE === '0' ? undefined : (namedRepo() ?? findRepo('.'));
  const handle = hook === 'pre-push' ? prePush : hook === 'post-checkout' ? postCheckout : undefined;
  if (!repo || !handle) return 0;
  markFired(repo.commonDir, 'git', hook);
  const late = (): never => {
    throw new Error('ran out of time');
  };
  return withDeadline(handle(repo, argument, occasion), DEADLINE - process.uptime() * SECOND, late).catch((error) => {
    logError(repo.commonDir, hook, error);
    return 0;
  });
}

main(process.argv.slice(3)).then(exitWith, () => exitWith(0));
