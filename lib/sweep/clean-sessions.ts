import type { Workspace } from '../config/workspace.ts';
import { splitByContainers } from '../evidence/whose-container.ts';
import { logError } from '../store/error-log.ts';
import { refreshMarkers } from './after-sweep.ts';
import { type Cleaned, endLeftovers } from './end-processes.ts';
import { type CleanPlan, planClean, type Selection } from './plan-clean.ts';
import { type StoppedContainers, stopContainers } from './stop-containers.ts';

export interface CleanedUp extends Cleaned, Pick<CleanPlan, 'keep'> {
  containers: StoppedContainers;
}

/** The plan for processes, without those that run a container. */
export async function planProcesses(workspace: Workspace, selection: Selection): Promise<CleanPlan> {
  const plan = await planClean(workspace, selection);
  const { inContainers } = splitByContainers([...plan.end, ...plan.others]);
  const pids = new Set(inContainers.map(({ proc }) => proc.pid));
  const spared = plan.end.filter(({ proc }) => pids.has(proc.pid));
  const named = spared.filter(({ proc }) => selection.pids?.includes(proc.pid));
  return {
    ...plan,
    end: plan.end.filter(({ proc }) => !pids.has(proc.pid)),
    keep: plan.keep.filter(({ proc }) => !pids.has(proc.pid)),
    others: [...plan.others, ...spared],
    refused: [...plan.refused, ...named.map(({ proc: { pid } }) => ({ pid, why: 'it is part of a container' }))],
  };
}

/** The checks run first, since only a running process shows which files it has been writing. */
export async function endPlanned(workspace: Workspace, { end, others }: CleanPlan, grace?: number): Promise<Cleaned> {
  // On a full disk they fail, and the processes that filled it must be ended all the same.
  if (end.length > 0)
    await refreshMarkers(workspace).catch((error) => logError(workspace.store.commonDir, 'clean', error));
  return endLeftovers(workspace.store, end, others, grace);
}

/** Does what `git gate clean --yes` does, for the sessions with these ids. The caller runs the checks again. */
export async function cleanUp(workspace: Workspace, sessions: string[], grace?: number): Promise<CleanedUp> {
  const plan = await planProcesses(workspace, { sessions });
  const cleaned = await endPlanned(workspace, plan, grace);
  return { ...cleaned, keep: plan.keep, containers: await stopContainers(workspace, sessions) };
}
