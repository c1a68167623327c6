import type { Workspace } from '../config/workspace.ts';
import { sessionLiveness } from '../evidence/presence.ts';
import type { Ending } from '../host/foreground.ts';
import { randomId } from '../host/hash.ts';
import { refOf } from '../host/liveness.ts';
import { findProcess } from '../host/processes.ts';
import { currentSessions, readRecord, type Store } from '../store/records.ts';
import type { Session } from '../store/schemas.ts';
import { updateSession } from './dispatch.ts';
import { judgeLeaving, markEnding, publishAfterEnd, refreshDebt } from './end.ts';
import type { AgentProfile } from './event.ts';
import { ownEnvironment, RUN_VARIABLE, sessionTags } from './find-session.ts';
import type { Report } from './settle.ts';
import { begin, type Started } from './start.ts';

// A run is a governed session of its own until the agent's hooks open one, which then takes its place on the board.

export interface RunOutcome {
  /** Absent if no worktree is left to run the suite in. */
  report?: Report;
  /** The run's own session, if no hook ever fired. */
  unhooked?: Session;
}

/** `agent` is a known agent's name. Any other command's name stays out of the ledger. */
export async function beginRun(workspace: Workspace, profiles: AgentProfile[], agent = 'other'): Promise<Started> {
  const id = `run-${randomId()}`;
  return begin(workspace, {
    id,
    source: 'startup',
    profile: { name: agent, sessionVariable: RUN_VARIABLE, cues: { attention: [] } },
    profiles,
    agent: await findProcess(process.pid),
    overrides: { governed: true, run: id, inherited: sessionTags(ownEnvironment(), profiles) },
  });
}

/** The session lives as long as the agent does, even if the wrapper is killed. */
export async function followChild(store: Store, id: string, pid: number): Promise<void> {
  const child = await findProcess(pid);
  if (child) await updateSession(store, id, (session) => ({ ...session, process: refOf(child) }));
}

/** Ends the run, and any session of it whose end hook did not fire. */
export async function endRun(workspace: Workspace, id: string, { error, signal }: Ending): Promise<RunOutcome> {
  const { store } = workspace;
  if (error) await updateSession(store, id, (session) => ({ ...session, unlisted: true, governed: false }));
  for (const session of currentSessions(store).filter(({ run, ended }) => run === id && ended === undefined)) {
    // An agent that moved itself to the background is still at work.
    if (session.id !== id && (await sessionLiveness(session)) === 'live') continue;
    await markEnding(store, session);
    if (session.id === id) await judgeLeaving(store, session, signal === 'SIGINT');
  }
  const report = workspace.config.bare ? undefined : await refreshDebt(workspace);
  publishAfterEnd(workspace);
  const own = readRecord(store, 'session', id);
  return { report, unhooked: own?.unlisted ? undefined : own };
}
