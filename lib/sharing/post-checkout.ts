import { callingGit } from '../git/caller.ts';
import { operationIn } from '../git/operation.ts';
import { remoteTip } from '../git/refs.ts';
import { replaceFile } from '../host/files.ts';
import { stateDir } from '../store/layout.ts';
import { locate } from '../store/identity.ts';
import { type Debt, debtText, readDebtNews } from './hook-debt.ts';
import type { Look } from '../config/workspace.ts';

/** The branch, commit and worktree that, once entered, could bring this debt up. `HEAD` stands for any detached one. */
function triggersOf({ store }: Look, { branch, pushing, place }: Debt): string[] {
  const worktree = place && locate(store.commonDir, place);
  return [
    ...(branch ? [`refs/heads/${branch}`, 'HEAD'] : []),
    ...(pushing ? [pushing] : []),
    ...(typeof worktree === 'object' ? [worktree.gitDir] : []),
  ];
}

function isEntered({ refs, config, place }: Look, debt: Debt): boolean {
  if (debt.place?.id === place.id) return true;
  if (!debt.branch) return false;
  // `git checkout origin/feature` detaches HEAD.
  return refs.branch ? debt.branch === refs.branch : remoteTip(refs, config.remote, debt.branch) === refs.head;
}

/** A rebase checks out its new base before it leaves any trace in the repository. */
async function isPassingThrough({ refs, repo }: Look): Promise<boolean> {
  return !refs.branch && Boolean((await operationIn(repo)) ?? (await callingGit('rebase')));
}

/**
 * The debt of the branch or worktree just entered, once per change. `ledgers` is the hook script's name for the state
 * of the ledgers: while that holds, the script starts Node only for the triggers that are saved with it.
 */
export async function onCheckout(look: Look, ledgers: string): Promise<string> {
  const news = await readDebtNews(look, 'post-checkout');
  const entered = news.owed.filter((debt) => isEntered(look, debt));
  const speaks = entered.length > 0 && !(await isPassingThrough(look)) && news.tell(entered);
  if (look.store.mode !== 'read') {
    const triggers = new Set(news.untold().flatMap((debt) => triggersOf(look, debt)));
    replaceFile(stateDir(look.store.commonDir, 'untold'), [ledgers, ...triggers, ''].join('\n'));
  }
  return speaks ? debtText(look, entered) : '';
}
