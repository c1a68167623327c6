import { saveVerdicts } from '../worktrees/verdicts.ts';
import { locate } from '../store/identity.ts';
import { retireRemoved } from '../store/retention.ts';
import { listOwn, markersWithFindings } from '../store/records.ts';
import { transact } from '../store/transaction.ts';
import type { Decision } from './decide.ts';
import { viewerOf } from '../session/by-hand.ts';
import { checkUp } from '../session/end.ts';
import { type Look, lookAt } from '../config/workspace.ts';

/** Runs the suite again. A bare repository has no marker, so there it runs in a worktree that has debt. */
export async function refreshMarkers({ store, repo, config }: Look): Promise<void> {
  const indebted = markersWithFindings(store).map(({ place }) => locate(store.commonDir, place));
  const worktree = config.bare ? indebted.find((found) => typeof found !== 'string') : repo;
  if (!worktree) return;
  const look = await lookAt(store, worktree);
  await checkUp(look, await viewerOf(look));
}

/** Retires the markers of the worktrees that are gone, and brings the `worktrees` finding up to date. */
export async function settleSweep(look: Look, decisions: Decision[]): Promise<void> {
  const { store } = look;
  const kept = decisions.filter(({ action }) => action === 'keep');
  saveVerdicts(store, kept);
  await transact(store, (transaction) => retireRemoved(transaction, listOwn(store, 'marker')));
  if (markersWithFindings(store).some(({ findings }) => findings.some(({ check }) => check === 'worktrees')))
    await refreshMarkers(look);
}
