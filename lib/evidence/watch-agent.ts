import { isLocal, livenessOf, type ProcessRef, refOf } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { platform } from '../host/processes.ts';
import type { Session } from '../store/schemas.ts';

// What a start and an end note about an agent, so that its processes can be told from others after it is gone.

/** The servers that an agent talks to over pipes. Some agents start them with an empty environment and no tag. */
async function serversOf(agent: number): Promise<ProcessRef[]> {
  const pids = platform.pipedChildren?.(agent) ?? [];
  return (await platform.list(pids.filter((pid) => pid !== process.pid))).map(refOf);
}

/** At a session's start. Returns the processes to record as the session's own. */
export async function watchAgent(agent: Proc | undefined, daemon: boolean): Promise<ProcessRef[]> {
  return agent && !daemon ? serversOf(agent.pid) : [];
}

/** At a session's end hook. Returns more processes to record as its own. */
export async function processesAtEnd({ process: agent, daemon }: Session): Promise<ProcessRef[]> {
  return agent && !daemon && isLocal(agent) && (await livenessOf(agent)) === 'live' ? serversOf(agent.pid) : [];
}
