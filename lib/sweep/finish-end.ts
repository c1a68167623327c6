import type { Workspace } from '../config/workspace.ts';
import type { Report } from '../debt/inherited-debt.ts';
import { SECOND } from '../host/units.ts';
import { wantsCleaning } from '../session/after-end.ts';
import { publishFor } from '../session/effects.ts';
import { hasStartedPublisher, startPublisher, workersDone } from '../session/workers.ts';
import { currentSessions } from '../store/records.ts';
import { isOpen } from '../store/schemas.ts';

/** How long a command waits for the remote. The worker carries on after that. */
const PUBLISH_WAIT = 20 * SECOND;

/** Does what `git gate clean --yes` would, and runs the checks again. */
async function cleanAtEnd(workspace: Workspace): Promise<Report | undefined> {
  const [{ cleanUp }, { refreshMarkers }] = await Promise.all([
    import('./clean-sessions.ts'),
    import('./after-sweep.ts'),
  ]);
  const finished = currentSessions(workspace.store).filter((session) => !isOpen(session));
  await cleanUp(
    workspace,
    finished.map(({ id }) => id),
  );
  const report = await refreshMarkers(workspace);
  publishFor(workspace.store, finished, false);
  return report;
}

/** For a command or a worker, once the checks have run. Returns the debt that is left after all. */
export async function finishEnd(workspace: Workspace, report: Report): Promise<Report> {
  const { config, repo } = workspace;
  const cleaned = wantsCleaning(config, report) ? await cleanAtEnd(workspace) : undefined;
  if (config.publish === 'always') {
    // The checks may have changed the debt without closing any session.
    if (cleaned || !hasStartedPublisher()) startPublisher(repo.commonDir, repo);
    await workersDone(PUBLISH_WAIT);
  }
  return cleaned ?? report;
}
