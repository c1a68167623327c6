import * as v from 'valibot';
import type { Workspace } from '../config/workspace.ts';
import { cache } from '../store/cache.ts';
import { othersVersion, readOthers } from '../store/team-notes.ts';
import { isCurrent } from './attention.ts';
import { type Remote, type Team, teamOf } from './team-rows.ts';

/**
 * How much of the ledger a board holds. `recent` has all that the board lists, and the latest of the rest. `local` has
 * only the rows that it lists of this clone, with no advice or warnings, and with other clones' acks, which may accept its debt.
 */
export type Extent = 'all' | 'recent' | 'local';

/** How many of the latest records `recent` has, current or not. */
export const RECENT_RECORDS = 200;

/** Raise it when `teamOf` or a row's fields change. */
const CACHE_FORMAT = 1;

/** The rows were checked as notes, and a file that was cut short does not parse. */
const Saved = v.object({ key: v.string(), team: v.custom<Team>((team) => typeof team === 'object' && team !== null) });

function withoutPast(team: Team): Team {
  const times = Float64Array.from([...team.sessions, ...team.markers], ({ at }) => at).sort();
  const since = times.at(-RECENT_RECORDS) ?? 0;
  const sessions = team.sessions.filter((session) => session.at >= since || isCurrent(session));
  const markers = team.markers.filter(({ at, findings, notices }) => at >= since || findings.length + notices.length);
  return { ...team, sessions, markers, omitted: times.length - sessions.length - markers.length };
}

async function readRecent(workspace: Workspace, remote: Remote): Promise<Team> {
  const file = cache(workspace.store, 'board', Saved);
  const key = `${CACHE_FORMAT} ${remote.base} ${await othersVersion(workspace.store, remote.refs, remote.name)}`;
  const saved = file.read();
  if (saved?.key === key) return saved.team;
  const team = withoutPast(await readTeam(workspace, remote, 'all'));
  if (team.failures.length === 0) file.write({ key, team });
  return team;
}

export async function readTeam(workspace: Workspace, remote: Remote, extent: Extent): Promise<Team> {
  if (extent === 'recent') return readRecent(workspace, remote);
  const others = await readOthers(workspace.store, workspace.refs, remote.name, extent === 'all' ? 'all' : 'acks');
  return teamOf(others, remote);
}
