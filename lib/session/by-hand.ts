import { accessSync, constants } from 'node:fs';
import { currentPresences } from '../evidence/presence.ts';
import { isMissing, isReadOnly } from '../host/errors.ts';
import { randomId } from '../host/hash.ts';
import { privateDir } from '../store/layout.ts';
import type { OwnSession } from '../store/schemas.ts';
import { ID_PATTERN } from '../ledger/records.ts';
import { checkUp, markEnding, publishAfterEnd } from './end.ts';
import type { AgentProfile } from './event.ts';
import type { Look } from '../config/workspace.ts';
import type { Opening } from './open.ts';
import type { Report } from './settle.ts';
import { begin, brief, type Started } from './start.ts';
import { callingSession, findAgent, MANUAL, manualSession } from './find-session.ts';

// `git gate start` and `git gate end` as a person, a script or an agent's shell runs them.

export function isWritable(commonDir: string): boolean {
  return [commonDir, privateDir(commonDir)].every((path) => {
    try {
      accessSync(path, constants.W_OK);
      return true;
    } catch (error) {
      if (isMissing(error) || isReadOnly(error)) return isMissing(error);
      throw error;
    }
  });
}

/** The session whose changes a check counts: the calling agent's, or one started by hand in this worktree. */
export async function viewerOf({ store, place }: Pick<Look, 'store' | 'place'>): Promise<OwnSession | undefined> {
  return (await callingSession(store)) ?? manualSession(store, place);
}

async function openingFor(profiles: AgentProfile[]): Promise<Opening> {
  for (const profile of profiles) {
    const id = process.env[profile.sessionVariable ?? ''];
    if (id && ID_PATTERN.test(id)) return { id, source: 'startup', profile, profiles, agent: await findAgent(profile) };
  }
  const profile = { name: MANUAL, cues: { attention: [] } };
  return { id: randomId(), source: 'startup', profile, profiles, overrides: { governed: false } };
}

export async function startByHand(look: Look, profiles: AgentProfile[]): Promise<Started> {
  const session = await callingSession(look.store);
  if (session) return brief(look, { session, presences: await currentPresences(look.store) }, { again: true });
  // Nothing tells when a session started by hand is over, except that another one starts in its place.
  const previous = manualSession(look.store, look.place);
  if (previous) await markEnding(look.store, previous);
  return begin(look, await openingFor(profiles));
}

/** A live agent's session stays open. */
export async function endByHand(look: Look): Promise<Report> {
  const session = await viewerOf(look);
  const closes = session?.agent === MANUAL;
  if (closes) await markEnding(look.store, session);
  const report = await checkUp(look, closes ? undefined : session);
  publishAfterEnd(look);
  return report;
}
