import type { Workspace } from '../config/workspace.ts';
import { branchOf, type PushedRef } from '../git/caller.ts';
import { debtText, readDebtNews } from './hook-debt.ts';

const BLOCKED =
  'The push is stopped because gate.prePush is block. `git gate check` says what to clear. After that, run `git gate end` where the debt was left. Only its owner should accept it instead: see `git gate help ack`.';

/** This clone's debt and that of the pushed branches: once per change, or every time if it stops the push. */
export async function debtBeforePush(
  workspace: Workspace,
  pushed: PushedRef[],
): Promise<{ text: string; blocked: boolean }> {
  const news = await readDebtNews(workspace, 'pre-push');
  const branches = new Set(pushed.flatMap(({ remoteRef, deleted }) => (!deleted && branchOf(remoteRef)) || []));
  const debts = news.owed.filter(({ worktree, branch = '' }) => worktree || branches.has(branch));
  // Debt in another clone is nothing that the person who pushes could clear.
  const local = debts.filter(({ worktree }) => worktree);
  if (local.length > 0 && workspace.config.prePush === 'block')
    return { text: `${debtText(workspace, local)}\n${BLOCKED}`, blocked: true };
  return { text: news.tell(debts) ? debtText(workspace, debts) : '', blocked: false };
}
