import type { Workspace } from '../config/workspace.ts';
import type { Report } from '../debt/inherited-debt.ts';
import { sessionLiveness } from '../evidence/presence.ts';
import type { Ending } from '../host/foreground.ts';
import { randomId } from '../host/hash.ts';
import { refOf } from '../host/liveness.ts';
import { findProcess } from '../host/processes.ts';
import { fileClock } from '../store/fired.ts';
import { currentSessions, readRecord, type Store } from '../store/records.ts';
import { isOpen, type Launch, type Session } from '../store/schemas.ts';
import { dispatch } from './dispatch.ts';
import { endSession } from './end.ts';
import { ownEnvironment, RUN_VARIABLE, sessionTags } from './find-session.ts';
import type { AgentProfile } from './hook.ts';
import { refreshDebt } from './refresh.ts';
import { begin, type Started } from './start.ts';

// A run is a governed session of its own until the agent's hooks open one, which then takes its place on the board.

export interface RunOutcome {
  /** Absent if no worktree is left to run the checks in. */
  report?: Report;
  /** The session that stands for the run on the board. It is the run's own if no hook ever fired. */
  session?: Session;
}

/** `agent` is a known agent's name. Any other command's name stays out of the ledger. */
export async function beginRun(
  workspace: Workspace,
  profiles: AgentProfile[],
  agent = 'other',
  launch?: Launch,
): Promise<Started> {
  const id = `run-${randomId()}`;
  return begin(workspace, {
    id,
    source: 'startup',
    profile: { name: agent, sessionVariable: RUN_VARIABLE, cues: { attention: [] } },
    profiles,
    agent: await findProcess(process.pid),
    overrides: { governed: true, run: id, launch, inherited: sessionTags(ownEnvironment(), profiles) },
  });
}

/** The session lives as long as the agent does, even if the wrapper is killed. */
export async function followChild(store: Store, id: string, pid: number): Promise<void> {
  const child = await findProcess(pid);
  if (child) await dispatch(store, id, { kind: 'launched', process: refOf(child) });
}

/** Tells the run's last session how the agent exited, and ends any other of them whose end hook did not fire. */
export async function endRun(workspace: Workspace, id: string, { code, signal, error }: Ending): Promise<RunOutcome> {
  const { store } = workspace;
  if (error) await dispatch(store, id, { kind: 'replaced' });
  const lastId = readRecord(store, 'session', id)?.successor ?? id;
  const last = readRecord(store, 'session', lastId);
  // An agent that moved itself to the background is still at work.
  const isOver = async (session: Session): Promise<boolean> =>
    session.id === id || (await sessionLiveness(session)) !== 'live';
  if (last && !error && (await isOver(last)))
    await dispatch(store, lastId, { kind: 'exit', sighting: { kind: 'end', at: fileClock(store) }, code, signal });
  for (const session of currentSessions(store))
    if (session.run === id && isOpen(session) && (await isOver(session))) await endSession(store, session, {});
  const report = workspace.config.bare ? undefined : await refreshDebt(workspace, { only: { session: lastId } });
  return { report, session: error ? undefined : readRecord(store, 'session', lastId) };
}
