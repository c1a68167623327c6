import { isLocal, sameProcess } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { keyOf, type ProcessTable, platform } from '../host/processes.ts';
import type { Session } from '../store/schemas.ts';
import type { Presence } from './presence.ts';

// A process shows whose it is in three ways: a tag in its environment, a pid and start time that the session recorded
// in `spawned`, and a mark. The mark is a number that a start hook puts on the agent. Every descendant inherits it, and
// it survives a rewritten title and an empty environment. An agent that was marked is recorded in `spawned` too.

const PIDS = 2 ** 22;
const STARTS = 2 ** 30;

/** The mark for an agent. It is far above any real limit on locks, and a safe integer. */
export const markOf = ({ pid, start }: Pick<Proc, 'pid' | 'start'>): number => (STARTS + (start % STARTS)) * PIDS + pid;

/** The agent whose mark a process bears, if that agent is still running. */
export function markerOf(proc: Proc, table: ProcessTable): Proc | undefined {
  const agent = table.get((proc.mark() ?? 0) % PIDS);
  return agent && markOf(agent) === proc.mark() ? agent : undefined;
}

/** Whether the session's agent was marked. After a `/clear` the record of that is with its successor. */
export function isMarked({ process, floor }: Session, presences: Presence[]): boolean {
  if (!platform.setMark) return false;
  return presences.some(({ session }) =>
    session.spawned.some((ref) => sameProcess(ref, process) || sameProcess(ref, floor)),
  );
}

/** Whether the process still has the environment that the session's agent gives its children. */
export function hasEnvironmentOf({ tags, hint }: Session, proc: Proc): boolean {
  return proc.environment().some((entry) => entry === hint || tagsIn(entry).some((tag) => tags.includes(tag)));
}

/** A tag is `NAME=value`, or `=value` for any name. */
const tagsIn = (entry: string): string[] => [entry, entry.slice(entry.indexOf('='))];

/** Tells whose a process is by its own signs. One agent started from another shows both: the later one wins. */
export function ownerFinder(presences: Presence[]): (proc: Proc) => Presence | undefined {
  const oldestFirst = presences.toSorted((a, b) => a.session.openedAt - b.session.openedAt);
  const byTag = new Map(
    oldestFirst.flatMap((presence) => presence.session.tags.map((tag) => [tag, presence] as const)),
  );
  // Where sessions share an agent, one that is still going comes last here, and so has its mark.
  const recorded = oldestFirst
    .toSorted((a, b) => Number(b.finished) - Number(a.finished))
    .flatMap((presence) => presence.session.spawned.filter(isLocal).map((ref) => ({ ref, presence })));
  const byKey = new Map(recorded.map(({ ref, presence }) => [keyOf(ref), presence]));
  const byMark = new Map(recorded.map(({ ref, presence }) => [markOf(ref), presence]));

  const find = (proc: Proc): Presence | undefined => {
    const tagged = proc.environment().flatMap((entry) => tagsIn(entry).flatMap((tag) => byTag.get(tag) ?? []));
    const marked = byMark.get(proc.mark() ?? 0);
    // A process manager passes on its own mark, with the environment of the session that asked it.
    const isOverruled = marked && tagged.length > 0 && !hasEnvironmentOf(marked.session, proc);
    const candidates = [...tagged, byKey.get(keyOf(proc)), isOverruled ? undefined : marked];
    return oldestFirst.findLast((presence) => candidates.includes(presence));
  };
  const owners = new Map<Proc, Presence | undefined>();
  return (proc) => {
    if (!owners.has(proc)) owners.set(proc, find(proc));
    return owners.get(proc);
  };
}
