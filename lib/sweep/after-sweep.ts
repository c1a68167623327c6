import { openWorkspace, type Workspace } from '../config/workspace.ts';
import type { Report } from '../debt/inherited-debt.ts';
import { viewerOf } from '../session/by-hand.ts';
import { refreshDebt } from '../session/refresh.ts';
import { locate } from '../store/identity.ts';
import { listRecords, markersWithFindings } from '../store/records.ts';
import { retireRemoved } from '../store/retention.ts';
import { transact } from '../store/transaction.ts';
import { saveVerdicts } from '../worktrees/verdicts.ts';
import type { Decision } from './decide.ts';

/** Runs the checks again. A bare repository has no marker, so there it runs in a worktree that has debt. */
export async function refreshMarkers({ store, repo, config }: Workspace): Promise<Report | undefined> {
  const indebted = markersWithFindings(store).map(({ worktree }) => locate(store.commonDir, worktree));
  const worktree = config.bare ? indebted.find((found) => typeof found !== 'string') : repo;
  if (!worktree) return undefined;
  const workspace = await openWorkspace(store, worktree);
  return refreshDebt(workspace, { viewer: await viewerOf(workspace) });
}

/**
 * Retires the markers of the worktrees that are gone. The checks run again if there is a `worktrees` finding, or if the
 * caller has `clearedDebt` of another kind.
 */
export async function settleSweep(workspace: Workspace, decisions: Decision[], clearedDebt = false): Promise<void> {
  const { store } = workspace;
  const kept = decisions.filter(({ action }) => action === 'keep');
  saveVerdicts(store, kept);
  await transact(store, (transaction) => retireRemoved(transaction, listRecords(store, 'marker')));
  if (
    clearedDebt ||
    markersWithFindings(store).some(({ findings }) => findings.some(({ check }) => check === 'worktrees'))
  )
    await refreshMarkers(workspace);
}
