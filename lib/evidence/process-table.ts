import { isLocal } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { isYounger, platform } from '../host/processes.ts';
import { tmuxServerOf } from '../host/tmux.ts';
import type { Session } from '../store/schemas.ts';

/** The pids of all that these sessions can have started, where the system tells without a look at each process. */
function pidsOf(sessions: Session[]): number[] | undefined {
  const floors = sessions.flatMap(({ floor }) => (floor && isLocal(floor) ? floor : []));
  const [oldest] = floors.sort((a, b) => (isYounger(a, b) ? 1 : -1));
  if (floors.length < sessions.length || !oldest?.birthNumber) return undefined;
  return platform.pidsSince?.(oldest.pid, oldest.birthNumber);
}

/**
 * The processes that bear on what the `finished` sessions left: those that are young enough to be theirs, the agents of
 * `all` sessions, and whatever any of those runs under. In doubt it is every process.
 */
export async function relevantProcesses(finished: Session[], all: Session[]): Promise<Proc[]> {
  const young = pidsOf(finished);
  if (!young) return platform.list();
  const wanted = new Set([...young, ...all.flatMap(({ process }) => process?.pid ?? [])]);
  const procs: Proc[] = [];
  // The set grows as it is walked.
  for (const pid of wanted) {
    for (const proc of await platform.list([pid])) {
      procs.push(proc);
      for (const above of [proc.ppid, tmuxServerOf(proc)?.pid]) if (above) wanted.add(above);
    }
  }
  return procs.sort((a, b) => a.pid - b.pid);
}
