import type { Workspace } from '../config/workspace.ts';
import { callingGit } from '../git/caller.ts';
import { operationIn } from '../git/operation.ts';
import { remoteTip } from '../git/refs.ts';
import { locate } from '../store/identity.ts';
import { pathOf } from '../store/layout.ts';
import { type Debt, debtText, readDebtNews } from './hook-debt.ts';

/** The branch, commit and worktree that, once entered, could bring this debt up. `HEAD` stands for any detached one. */
function triggersOf({ store }: Workspace, { branch, pushing, worktree }: Debt): string[] {
  const repo = worktree && locate(store.commonDir, worktree);
  return [
    ...(branch ? [`refs/heads/${branch}`, 'HEAD'] : []),
    ...(pushing ? [pushing] : []),
    ...(typeof repo === 'object' ? [repo.gitDir] : []),
  ];
}

function isEntered({ refs, config, worktree }: Workspace, debt: Debt): boolean {
  if (debt.worktree?.id === worktree.id) return true;
  if (!debt.branch) return false;
  // `git checkout origin/feature` detaches HEAD.
  return refs.branch ? debt.branch === refs.branch : remoteTip(refs, config.remote, debt.branch) === refs.head;
}

/** A rebase checks out its new base before it leaves any trace in the repository. */
async function isPassingThrough({ refs, repo }: Workspace): Promise<boolean> {
  return !refs.branch && Boolean((await operationIn(repo)) ?? (await callingGit('rebase')));
}

/**
 * The debt of the branch or worktree just entered, once per change. `ledgers` is the hook script's name for the state
 * of the ledgers: while that holds, the script starts Node only for the triggers that are saved with it.
 */
export async function onCheckout(workspace: Workspace, ledgers: string): Promise<string> {
  const news = await readDebtNews(workspace, 'post-checkout');
  const entered = news.owed.filter((debt) => isEntered(workspace, debt));
  const speaks = entered.length > 0 && !(await isPassingThrough(workspace)) && news.tell(entered);
  const { commonDir, disk } = workspace.store;
  const triggers = new Set(news.untold().flatMap((debt) => triggersOf(workspace, debt)));
  disk.write(pathOf(commonDir, 'checkoutTriggers'), [ledgers, ...triggers, ''].join('\n'));
  return speaks ? debtText(workspace, entered) : '';
}
