import { isWithin } from '../host/files.ts';
import { groupBy } from '../host/groups.ts';
import { isLocal, sameProcess } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { isYounger, lineage, type ProcessTable, platform } from '../host/processes.ts';
import { tmuxServerOf, unvisitedPanes } from '../host/tmux.ts';
import { SECOND } from '../host/units.ts';
import { isOpen, type Session } from '../store/schemas.ts';
import { workAt } from './activity.ts';
import { isApplication, isShared } from './daemons.ts';
import type { Presence } from './presence.ts';
import { isMarked } from './process-marks.ts';

// Ties that rest on time and place alone. They are enough to report a process, and never to signal it.

export type Guesses = Map<Proc, Session>;

/** These adopt a process whose parent has exited. */
const ADOPTERS = /^(systemd|launchd|init|tini|docker-init|dumb-init)$/;
/** How long a server may take to fork a helper as it starts, in Linux's clock ticks. Only Linux records servers. */
const SERVER_STARTUP = 300;

/** Whether the session was at work at that time. macOS and tmux round times down to the second. */
function wasWorking(session: Session, time: number): boolean {
  // An open session's latest hooks may not be in its timeline yet.
  if (isOpen(session)) return time > session.started - SECOND;
  // A whole tool call may fit in that second.
  const { marks } = session.activity;
  const changes = marks.map(({ at }) => at).filter((at) => at > time && at < time + SECOND);
  // The time during which its leftovers ran on does not count, or one guess would lead to the next.
  return [time, ...changes].some((at) => workAt({ marks }, at));
}

/** The latest of the sessions, unless one of them is still going and may own the process. */
function blamed(suspects: Presence[]): Session | undefined {
  return suspects.every(({ finished }) => finished) ? suspects.at(-1)?.session : undefined;
}

/** Whether it began as one of the agent's servers did, before the start hook could mark that server. */
function beganWithServer({ spawned, process, floor, openedAt }: Session, { start, startedAt }: Proc): boolean {
  const servers = spawned.filter((ref) => !sameProcess(ref, process) && !sameProcess(ref, floor));
  return (
    startedAt < openedAt && servers.some((server) => start >= server.start && start - server.start < SERVER_STARTUP)
  );
}

/** The directory and the open files of each process. */
async function placesOf(procs: Proc[]): Promise<(proc: Proc, session: Session) => boolean> {
  const paths = groupBy(await platform.places(procs.map(({ pid }) => pid)), ([pid]) => String(pid));
  // On macOS, two spellings of an accent name the same directory.
  return ({ pid }, { worktree }) =>
    paths.get(String(pid))?.some(([, path]) => isWithin(path.normalize(), worktree.root.normalize())) ?? false;
}

/**
 * For processes with no sign of an owner, which work in a session's worktree: one that has the agent's general hint in
 * its environment, or an orphan that began while the session could not mark it. Their descendants go with them.
 */
export async function guessByPlace(procs: Proc[], table: ProcessTable, presences: Presence[]): Promise<Guesses> {
  const unmarked = presences.filter(({ session }) => session.process && !isMarked(session, presences));
  const suspects = (proc: Proc): Presence[] => {
    const isOrphan = proc.ppid === 1 || ADOPTERS.test(table.get(proc.ppid)?.name ?? '');
    return presences.filter((presence) => {
      const { session } = presence;
      if (session.hint && proc.startedAt > session.started - SECOND && proc.environment().includes(session.hint))
        return true;
      // An agent's commands have no terminal, but what a run launches has the person's.
      if (!isOrphan || (proc.terminal && session.id !== session.run)) return false;
      if (session.floor && isLocal(session.floor) && !isYounger(proc, session.floor)) return false;
      return unmarked.includes(presence) ? wasWorking(session, proc.startedAt) : beganWithServer(session, proc);
    });
  };
  const candidates = procs.filter((proc) => suspects(proc).some(({ finished }) => finished) && !isApplication([proc]));
  const worksIn = await placesOf(candidates);
  const owners = new Map(
    candidates.map((proc) => [proc, blamed(suspects(proc).filter(({ session }) => worksIn(proc, session)))]),
  );
  return new Map(
    procs.flatMap((proc) => {
      const session = lineage(proc, table)
        .map((link) => owners.get(link))
        .find(Boolean);
      return session ? [[proc, session] as const] : [];
    }),
  );
}

/**
 * For programs in tmux, which have the signs of whoever started its server. They are a session's if their tmux session
 * was made while it worked, nobody has attached to that since, and they work in its worktree.
 */
export async function guessInTmux(procs: Proc[], table: ProcessTable, presences: Presence[]): Promise<Guesses> {
  const panes = procs.flatMap((proc) => {
    const chain = lineage(proc, table);
    const depth = chain.findIndex(({ name }) => name.startsWith('tmux'));
    const pane = chain[depth - 1];
    // A program that rewrites its title loses its environment, and then another in its pane may still have it.
    const server = pane && chain.slice(0, depth).map(tmuxServerOf).find(Boolean);
    return pane && server && !isShared(proc) ? [{ proc, pane, socket: server.socket }] : [];
  });
  const worksIn = await placesOf(panes.map(({ proc }) => proc));
  const nearby = panes.filter(({ proc }) =>
    presences.some(({ session, finished }) => finished && worksIn(proc, session)),
  );
  const guesses: Guesses = new Map();
  for (const [socket, group] of groupBy(nearby, (pane) => pane.socket)) {
    const made = await unvisitedPanes(socket);
    for (const { proc, pane } of group) {
      const owner = blamed(
        presences.filter(({ session }) => worksIn(proc, session) && wasWorking(session, made.get(pane.pid) ?? 0)),
      );
      if (owner) guesses.set(proc, owner);
    }
  }
  return guesses;
}
