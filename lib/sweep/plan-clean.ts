import type { Workspace } from '../config/workspace.ts';
import { currentPresences, requireViewOfLeftovers } from '../evidence/presence.ts';
import { judgeLeftovers, type Verdict } from '../evidence/spare-processes.ts';
import { findLeftovers, type Leftover } from '../evidence/whose-process.ts';
import { messageOf } from '../host/errors.ts';
import { lineage, platform, tableOf } from '../host/processes.ts';

/** Each field narrows what is ended. */
export interface Selection {
  /** These processes, with their descendants. */
  pids?: number[];
  /** The processes of the sessions with these ids. */
  sessions?: string[];
  /** Only what is no server on a port. */
  safe?: boolean;
}

export interface Kept extends Leftover {
  reason: NonNullable<Verdict['spared']>['reason'] | 'agent' | 'server';
  why: string;
}

export interface CleanPlan {
  end: Leftover[];
  /** Selected, and left alone. */
  keep: Kept[];
  /** Every leftover that is not in `end`, selected or not. */
  others: Leftover[];
  /** The named pids that are not ended. One that has exited by itself is in `gone`. */
  refused: { pid: number; why: string }[];
  gone: number[];
}

function reasonToKeep({ spared, tie, safe }: Verdict, selection: Selection): Pick<Kept, 'reason' | 'why'> | undefined {
  if (spared) return spared;
  if (tie === 'agent' && !selection.pids)
    return { reason: 'agent', why: 'an agent that outlived its session is ended only when its pid is named' };
  if (selection.safe && !safe) return { reason: 'server', why: 'it is a server on a port, or one needs it' };
  return undefined;
}

export async function planClean(workspace: Workspace, selection: Selection = {}): Promise<CleanPlan> {
  const { pids, sessions } = selection;
  const presences = await currentPresences(workspace.store);
  await requireViewOfLeftovers(presences).catch((error) => {
    throw new Error(`${messageOf(error)}. Ask the user to run \`git gate clean\` outside it.`);
  });
  const leftovers = await findLeftovers(presences);
  const verdicts = await judgeLeftovers(workspace, leftovers);
  const table = tableOf(verdicts.map(({ proc }) => proc));
  const selected = verdicts.filter(
    ({ proc, session }) =>
      (!sessions || sessions.includes(session.id)) &&
      (!pids || lineage(proc, table).some(({ pid }) => pids.includes(pid))),
  );
  const end = selected.filter((verdict) => !reasonToKeep(verdict, selection));
  const keep = selected.flatMap((verdict): Kept[] => {
    const cause = reasonToKeep(verdict, selection);
    return cause ? [{ ...verdict, ...cause }] : [];
  });

  const ending = tableOf(end.map(({ proc }) => proc));
  const missed = [...new Set(pids)].filter((pid) => !ending.has(pid));
  const running = tableOf(await platform.list(missed));
  const whyNot = (pid: number): string => {
    const isIt = ({ proc }: Leftover): boolean => proc.pid === pid;
    if (leftovers.find(isIt)?.tie === 'attached')
      return 'its session has only just ended, and the agent is still running';
    if (table.has(pid)) return keep.find(isIt)?.why ?? 'another session left it';
    return 'no finished session of this repository left it';
  };
  return {
    end,
    keep,
    others: leftovers.filter(({ proc }) => !ending.has(proc.pid)),
    refused: missed.filter((pid) => running.has(pid)).map((pid) => ({ pid, why: whyNot(pid) })),
    gone: missed.filter((pid) => !running.has(pid)),
  };
}
