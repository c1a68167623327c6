import type { Workspace } from '../config/workspace.ts';
import type { Report } from '../debt/inherited-debt.ts';
import { randomId } from '../host/hash.ts';
import { ID_PATTERN } from '../ledger/records.ts';
import type { Session } from '../store/schemas.ts';
import { endSession } from './end.ts';
import { callingSession, findAgent, MANUAL, manualSession } from './find-session.ts';
import type { AgentProfile } from './hook.ts';
import type { Opening } from './open.ts';
import { refreshDebt } from './refresh.ts';
import { begin, brief, type Started } from './start.ts';

// `git gate start` and `git gate end` as a person, a script or an agent's shell runs them.

/** The session whose changes a check counts: the calling agent's, or one started by hand in this worktree. */
export async function viewerOf({
  store,
  worktree,
}: Pick<Workspace, 'store' | 'worktree'>): Promise<Session | undefined> {
  return (await callingSession(store)) ?? manualSession(store, worktree);
}

async function openingFor(profiles: AgentProfile[]): Promise<Opening> {
  for (const profile of profiles) {
    const id = process.env[profile.sessionVariable ?? ''];
    if (id && ID_PATTERN.test(id)) return { id, source: 'startup', profile, profiles, agent: await findAgent(profile) };
  }
  const profile = { name: MANUAL, cues: { attention: [] } };
  return { id: randomId(), source: 'startup', profile, profiles, overrides: { governed: false } };
}

export async function startByHand(workspace: Workspace, profiles: AgentProfile[]): Promise<Started> {
  const session = await callingSession(workspace.store);
  if (session) return brief(workspace, session, { asked: true });
  // Nothing tells when a session started by hand is over, except that another one starts in its place.
  const previous = manualSession(workspace.store, workspace.worktree);
  if (previous) await endSession(workspace.store, previous, { byPerson: true });
  return begin(workspace, await openingFor(profiles), { asked: true });
}

/** A live agent's session stays open. */
export async function endByHand(workspace: Workspace): Promise<Report> {
  const session = await viewerOf(workspace);
  const closes = session?.agent === MANUAL;
  if (closes) await endSession(workspace.store, session, { byPerson: true });
  return refreshDebt(workspace, { viewer: closes ? undefined : session });
}
