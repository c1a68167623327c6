import type { Workspace } from '../config/workspace.ts';
import type { Report } from '../debt/inherited-debt.ts';
import { publishLater, wantsCleaning } from '../session/after-end.ts';
import { currentSessions } from '../store/records.ts';
import { isOpen } from '../store/schemas.ts';

/** Does what `git gate clean --yes` would, and runs the checks again. */
async function cleanAtEnd(workspace: Workspace): Promise<Report | undefined> {
  const [{ cleanSessions }, { refreshMarkers }] = await Promise.all([
    import('./plan-clean.ts'),
    import('./after-sweep.ts'),
  ]);
  const finished = currentSessions(workspace.store).filter((session) => !isOpen(session));
  await cleanSessions(
    workspace,
    finished.map(({ id }) => id),
  );
  return refreshMarkers(workspace);
}

/** For a command or a worker, once the checks have run. Returns the debt that is left after all. */
export async function finishEnd(workspace: Workspace, report: Report): Promise<Report> {
  const cleaned = wantsCleaning(workspace, report) ? await cleanAtEnd(workspace) : undefined;
  publishLater(workspace);
  return cleaned ?? report;
}
