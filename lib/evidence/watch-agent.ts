import { livenessOf, type ProcessRef, refOf } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { lineage, ownLineage, platform, tableOf } from '../host/processes.ts';
import type { Session } from '../store/schemas.ts';
import { isShared } from './daemons.ts';
import { belongsToGate } from './gate-processes.ts';
import { leaderOfOwnGroup } from './process-groups.ts';
import { markOf } from './process-marks.ts';

// What a start and an end note about an agent, so that its processes can be told from others after it is gone.

/** The servers that an agent talks to over pipes. Some agents start them with an empty environment and no tag. */
async function serversOf(agent: number): Promise<Proc[]> {
  const piped = await platform.list(platform.pipedChildren?.(agent) ?? []);
  if (piped.length === 0) return [];
  const [table, own] = [tableOf(piped), await ownLineage()];
  return piped.filter((proc) => {
    const chain = lineage(proc, table);
    return !chain.some(({ pid }) => own.has(pid)) && !belongsToGate(chain) && !chain.some(isShared);
  });
}

/** At a session's start. Marks the agent, and returns the processes to record as the session's own. */
export async function watchAgent(agent: Proc | undefined, daemon: boolean): Promise<ProcessRef[]> {
  if (!agent || daemon) return [];
  if (!platform.setMark) return [(await leaderOfOwnGroup(agent)) ?? []].flat().map(refOf);
  const servers = await serversOf(agent.pid);
  const mark = markOf(agent);
  // Servers that started before this hook have not inherited the mark, and neither would the helpers that they fork.
  // One with another mark belongs to an agent further in.
  const unmarked = servers.filter((server) => server.mark() !== mark && server.mark() === agent.mark());
  const [isMarked] = await Promise.all(
    [agent, ...unmarked].map((proc) => proc.mark() === mark || platform.setMark?.(proc.pid, mark)),
  );
  return [...(isMarked ? [agent] : []), ...servers].map(refOf);
}

/** At a session's end hook. Returns more processes to record as its own: the servers that bear no mark. */
export async function processesAtEnd({ process: agent, daemon }: Session): Promise<ProcessRef[]> {
  if (!platform.pipedChildren || !agent || daemon || (await livenessOf(agent)) !== 'live') return [];
  return (await serversOf(agent.pid)).filter((server) => server.mark() !== markOf(agent)).map(refOf);
}
