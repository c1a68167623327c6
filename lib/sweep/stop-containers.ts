import { kindToRun } from '../config/check-keys.ts';
import { readAcks, type Workspace } from '../config/workspace.ts';
import { currentPresences } from '../evidence/presence.ts';
import { timelineOf } from '../evidence/timeline.ts';
import {
  askEngines,
  type LeftContainer,
  leftBy,
  splitByContainers,
  usedContainers,
} from '../evidence/whose-container.ts';
import { findLeftovers } from '../evidence/whose-process.ts';
import { childEnvironment } from '../git/run.ts';
import { mapLimited } from '../host/async.ts';
import { type Container, stopContainer } from '../host/container-engine.ts';
import { messageOf } from '../host/errors.ts';
import { quoted } from '../host/text.ts';
import { listRecords, markersWithFindings } from '../store/records.ts';

export interface KeptContainer extends LeftContainer {
  reason: 'acked' | 'likely' | 'untied' | 'throwaway' | 'failed';
  why: string;
}

export interface ContainerPlan {
  stop: LeftContainer[];
  keep: KeptContainer[];
  /** Why the engine could not be asked. */
  unknown?: string;
}

export interface StoppedContainers extends Pick<ContainerPlan, 'keep' | 'unknown'> {
  stopped: Container[];
}

/** The reason given, for a container that was running when a `containers` finding of this clone was acked. */
async function ackFinder(workspace: Workspace): Promise<(left: LeftContainer) => string | undefined> {
  const { store } = workspace;
  const acks = await readAcks(workspace);
  const local = listRecords(store, 'ack').filter(({ id, check }) => check === 'containers' && acks.has(id));
  const findings = markersWithFindings(store).flatMap((marker) => marker.findings);
  return ({ container, owner }) => {
    const finding = findings.find(
      ({ items, stamp }) => acks.has(stamp) && String(items).includes(container.id.slice(0, 12)),
    );
    // A finding that has grown has a new stamp, and the ack still covers what it held.
    const earlier = local.find(
      ({ at = 0, marker }) => marker.id === owner.session.worktree.id && container.createdAt <= at,
    );
    return (acks.get(finding?.stamp ?? '') ?? earlier)?.reason;
  };
}

function reasonToKeep(left: LeftContainer, ack: string | undefined): Pick<KeptContainer, 'reason' | 'why'> | undefined {
  if (ack !== undefined) return { reason: 'acked', why: `it was acked: ${quoted(ack, 80)}` };
  if (left.owner.unsure) return { reason: 'likely', why: 'nothing proves that a finished session started it' };
  if (!left.isTied)
    return { reason: 'untied', why: "neither a compose directory nor a mount ties it to its session's worktree" };
  if (left.container.isThrowaway)
    return { reason: 'throwaway', why: 'it was run with --rm, so a stop would remove it' };
  return undefined;
}

/** What `clean` would do with the containers of the finished sessions with these ids, or of them all. */
export async function planContainers(workspace: Workspace, ids?: string[]): Promise<ContainerPlan> {
  const { store, config } = workspace;
  const plan: ContainerPlan = { stop: [], keep: [] };
  if (!config.checks.some((check) => kindToRun(check) === 'containers')) return plan;
  const presences = await currentPresences(store);
  const { leftovers, inContainers } = splitByContainers(await findLeftovers(presences));
  const witnesses = { store, presences, inContainers, timeline: timelineOf(store, { presences, leftovers }) };
  const users = presences.filter(
    ({ session, finished }) => finished && (!ids || ids.includes(session.id)) && usedContainers(witnesses, session),
  );
  if (users.length === 0) return plan;
  const isSure = users.some(({ session }) => usedContainers(witnesses, session) === 'surely');
  const running = await askEngines(isSure ? 'surely' : 'perhaps').catch(messageOf);
  if (typeof running === 'string') return { ...plan, unknown: running };

  const ackOf = await ackFinder(workspace);
  for (const container of running) {
    for (const { session, liveness } of users) {
      const left = leftBy(witnesses, session, container);
      if (!left) continue;
      // A session that is only presumed over may yet be using it.
      const judged = liveness === 'gone' ? left : { ...left, owner: { session, unsure: true } };
      const cause = reasonToKeep(judged, ackOf(left));
      if (cause) plan.keep.push({ ...left, ...cause });
      else plan.stop.push(left);
      break;
    }
  }
  return plan;
}

/** Stops what the plan says, and removes nothing. One that would not stop is added to `keep`. */
export async function stopPlanned({ stop, keep, unknown }: ContainerPlan): Promise<StoppedContainers> {
  const failures = await mapLimited(stop, 8, ({ container }) => stopContainer(container, childEnvironment()));
  const failed = stop.flatMap((left, index): KeptContainer[] => {
    const failure = failures[index];
    return failure ? [{ ...left, reason: 'failed', why: `it could not be stopped: ${quoted(failure)}` }] : [];
  });
  const stopped = stop.filter((_, index) => !failures[index]).map(({ container }) => container);
  return { stopped, keep: [...keep, ...failed], unknown };
}

/** Stops the containers that these finished sessions started in their worktrees. */
export async function stopContainers(workspace: Workspace, sessions: string[]): Promise<StoppedContainers> {
  return stopPlanned(await planContainers(workspace, sessions));
}
