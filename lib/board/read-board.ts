import type { Workspace } from '../config/workspace.ts';
import { findBase } from '../git/base.ts';
import { knownCommits } from '../git/known-commits.ts';
import { isShallow } from '../git/partial.ts';
import { mapLimited } from '../host/async.ts';
import { messageOf } from '../host/errors.ts';
import { acksInForce } from '../ledger/acks.ts';
import type { AckRecord } from '../ledger/records.ts';
import { PROBES_AT_ONCE, type Probe, probeOf } from '../session/probe.ts';
import { recheckHere } from '../session/refresh.ts';
import { lastFetch } from '../store/last-fetch.ts';
import { listRecords, unsettledMarkers } from '../store/records.ts';
import { toNote } from '../store/to-note.ts';
import { doubtsOf, warningsOf } from './alerts.ts';
import { assemble } from './assemble.ts';
import { isCurrent, wantsHuman } from './attention.ts';
import { settleDismissed } from './dismissals.ts';
import { addBasePath, localMarkers, localSessions } from './local-rows.ts';
import { withoutOwnPushed, withoutPushed } from './marker.ts';
import { readLocalSessions } from './read-local.ts';
import { type Extent, readTeam } from './read-team.ts';
import { leftTheRemote, refsAsLastHeard } from './remote-branches.ts';
import { markLanded } from './session-row.ts';
import { settleTakenOver } from './superseded.ts';
import { isSharedTopic, type Remote, teamRows } from './team-rows.ts';
import type { Board, BoardSession } from './types.ts';

/** Each costs a trial merge whenever the base has moved, and a fetched ledger decides how many there are. */
const MAX_TEAM_CLAIMS_CHECKED = 100;

/** Holds the latest of teammates' claims against this clone's base, where it has their commits. */
async function measureTeam({ store }: Workspace, probe: Probe, sessions: BoardSession[]): Promise<void> {
  const claims = sessions.filter((session) => session.state === 'awaiting' && session.head && wantsHuman(session));
  const known = await knownCommits(
    store,
    claims.map(({ head = '' }) => head),
  );
  const checkable = claims
    .filter((claim) => known.has(claim.head ?? ''))
    .sort((a, b) => b.at - a.at)
    .slice(0, MAX_TEAM_CLAIMS_CHECKED);
  await probe.expect(
    checkable.map(({ head = '' }) => head),
    probe.against(undefined),
  );
  await mapLimited(checkable, PROBES_AT_ONCE, async (claim) => {
    const against = probe.against(claim.branch);
    const { ahead, behind, landed } = await probe.standing(claim.head ?? '', against);
    if (!isShallow(store.commonDir)) Object.assign(claim, { ahead, behind, measured: true });
    if (landed) markLanded(claim);
  });
}

function baseOf({ refs, config }: Workspace): { base: string | null; problem?: string } {
  try {
    return { base: findBase(refs, config).branch };
  } catch (error) {
    return { base: null, problem: messageOf(error) };
  }
}

export async function readBoard(workspace: Workspace, extent: Extent = 'all'): Promise<Board> {
  const { store, refs, config } = workspace;
  const { sessions: stored, omitted } = await readLocalSessions(workspace, extent);
  const isLocal = extent === 'local';
  const probe = probeOf(workspace);
  const { base, problem } = baseOf(workspace);
  const remote: Remote = { name: config.remote, refs: isLocal ? refs : refsAsLastHeard(workspace), base };
  const team = await readTeam(workspace, remote, extent);
  const acks = [...team.acks, ...listRecords(store, 'ack').map((ack) => toNote(ack, store.clone, true) as AckRecord)];
  const inForce = acksInForce(acks);
  const [hasLeft, sessions] = await Promise.all([
    team.sessions.some(isCurrent) ? leftTheRemote(workspace) : undefined,
    localSessions(workspace, probe, stored, base, acks),
    recheckHere(workspace),
  ]);
  if (base && !isLocal) await addBasePath(workspace, probe, sessions, base);
  const markers = isLocal ? unsettledMarkers(store) : listRecords(store, 'marker');
  const local = { sessions, markers: localMarkers(workspace, probe, markers, inForce) };

  if (!isLocal) local.markers = await withoutOwnPushed(local.markers, store.commonDir).catch(() => local.markers);

  const theirs = teamRows(team, inForce, hasLeft);
  settleDismissed(theirs.sessions, acks);
  settleTakenOver(theirs.sessions, sessions, (branch) => isSharedTopic(remote, branch));
  // A claim that cannot be held against the base stays on the board as its clone published it.
  if (base) await measureTeam(workspace, probe, theirs.sessions).catch(() => {});
  probe.save();

  return assemble(
    team,
    {
      markers: [...local.markers, ...withoutPushed(theirs.markers, refs)],
      sessions: [...sessions, ...theirs.sessions],
    },
    {
      acks,
      omitted: (team.omitted ?? 0) + omitted || undefined,
      unknown: doubtsOf(workspace, local),
      warnings: isLocal ? [] : warningsOf(workspace, local, team, problem),
      base,
      fetchedAt: isLocal ? null : (lastFetch(store.commonDir, config.remote).at ?? null),
    },
  );
}
