import { existsSync, realpathSync } from 'node:fs';
import { findRepo } from '../git/repo.ts';
import { childEnvironment } from '../git/run.ts';
import { type Container, ENGINES, runningContainers } from '../host/container-engine.ts';
import { attempt } from '../host/errors.ts';
import { isWithin } from '../host/files.ts';
import { inSandbox, lineage, tableOf } from '../host/processes.ts';
import { SECOND } from '../host/units.ts';
import { pathOf } from '../store/layout.ts';
import type { Mark, Session } from '../store/schemas.ts';
import { showsCalls, workAt } from './activity.ts';
import { hasContainerFiles } from './container-use.ts';
import type { Attendance } from './presence.ts';
import { allWorktrees } from './ref-moves.ts';
import { fallsTo, type Owner, type Timeline, type Worker } from './timeline.ts';
import type { Leftover } from './whose-process.ts';

/** A running container that a finished session started. */
export interface LeftContainer {
  container: Container;
  owner: Pick<Owner, 'session' | 'unsure'>;
  /** Its compose directory or one of its mounts lies in a worktree where the session was working. */
  isTied: boolean;
}

export interface ContainerWitnesses extends Attendance {
  timeline: Timeline;
  /** What `splitByContainers` found. */
  inContainers: Leftover[];
}

/** An engine that a session has used is given longer than one that is asked in case. */
const PATIENCE = { surely: 5 * SECOND, perhaps: 2 * SECOND };

/** Podman has no daemon, so these inherit a session's mark. They go when their container is stopped. */
const PODMAN_HELPER = /^(conmon|slirp4netns|pasta|rootlessport|aardvark-dns|fuse-overlayfs|catatonit|podman pause)/;

/** The processes that run a container are no leftovers of their own: a signal would break it behind the engine's back. */
export function splitByContainers(all: Leftover[]): { leftovers: Leftover[]; inContainers: Leftover[] } {
  const table = tableOf(all.map(({ proc }) => proc));
  const inContainers = new Set(
    all.filter(({ proc }) => lineage(proc, table).some(({ name }) => PODMAN_HELPER.test(name))),
  );
  return { leftovers: all.filter((left) => !inContainers.has(left)), inContainers: [...inContainers] };
}

/** Whether the session started containers, as far as can be told without asking an engine. */
export function usedContainers({ timeline, inContainers }: ContainerWitnesses, session: Session): Mark['containers'] {
  const activity = timeline.activityOf(session);
  const uses = activity.marks.map(({ containers }) => containers);
  const hasMonitor = inContainers.some((left) => left.session.id === session.id && left.proc.name === 'conmon');
  if (hasMonitor || uses.includes('surely')) return 'surely';
  // With no hooks, its commands are not known.
  const isBlind = !showsCalls(activity) && session.id === session.run && hasContainerFiles(session.worktree.root);
  return isBlind ? 'perhaps' : uses.find(Boolean);
}

/** Throws if an engine hangs or is out of reach, unless it is only asked in case. */
export async function askEngines(use: NonNullable<Mark['containers']>): Promise<Container[]> {
  if (use === 'surely' && (await inSandbox())) throw new Error('containers cannot be seen from inside a sandbox');
  const answers = await Promise.all(
    ENGINES.map((engine) =>
      runningContainers(engine, childEnvironment(), PATIENCE[use]).catch((error) => {
        if (use === 'surely') throw error;
        return [];
      }),
    ),
  );
  // `docker` may be Podman under another name.
  return [...new Map(answers.flat().map((container) => [container.id, container])).values()];
}

/** A container of another clone that has the gate is for the sessions there to answer for. */
function isInGatedClone(path: string): boolean {
  const repo = attempt(() => findRepo(path));
  return repo !== undefined && existsSync(pathOf(repo.commonDir, 'launcher'));
}

/** Says whether a container is one that this finished session left. */
export function leftBy(
  witnesses: ContainerWitnesses,
  session: Session,
  container: Container,
): LeftContainer | undefined {
  const { store, presences, timeline, inContainers } = witnesses;
  const worktrees = allWorktrees(store.commonDir).sort((a, b) => b.root.length - a.root.length);
  const paths = container.paths.map((path) => attempt(() => realpathSync.native(path)) ?? path);
  const homes = paths.flatMap((path) => worktrees.find(({ root }) => isWithin(path, root)) ?? []);
  const isTiedTo = ({ session: one, work }: Pick<Worker, 'session'> & Partial<Worker>): boolean =>
    homes.some((repo) => timeline.holds(one, repo) || work?.in?.includes(repo.root)) ||
    // Its worktree may have been removed since.
    (!worktrees.some(({ root }) => root === one.worktree.root) &&
      paths.some((path) => isWithin(path, one.worktree.root)));

  const proof = inContainers.find(({ proc, tie }) => proc.pid === container.monitor && tie === 'proved');
  if (proof && proof.session.id !== session.id) return undefined;
  const time = container.hasRestarted ? container.createdAt : container.startedAt;
  const mayHaveStarted = (worker: Worker): boolean => {
    const { work, unsure } = worker;
    if (work.containers === 'surely' && !unsure)
      return isTiedTo(worker) || (homes.length === 0 && !paths.some(isInGatedClone));
    const isBlind = unsure || !showsCalls(timeline.activityOf(worker.session));
    return Boolean(isBlind ? usedContainers(witnesses, worker.session) : work.containers) && isTiedTo(worker);
  };
  const activity = timeline.activityOf(session);
  const work = workAt(activity, time);
  // Someone else's container, which was running when the tool call began, has only been restarted.
  if (work && container.stoppedAt >= work.at && !workAt(activity, container.createdAt)) return undefined;
  const workers = timeline.workersAt(time).filter(mayHaveStarted);
  if (!proof && !fallsTo(session, workers, presences)) return undefined;
  return {
    container,
    owner: { session, unsure: !proof && work?.unsure !== false },
    isTied: isTiedTo({ session, work }),
  };
}
