import { CONFIG_FILE } from '../config/load-config.ts';
import type { Workspace } from '../config/workspace.ts';
import { findBase } from '../git/base.ts';
import { knownCommits } from '../git/known-commits.ts';
import { isShallow } from '../git/partial.ts';
import { LEDGER_REF } from '../git/refs.ts';
import { mapLimited } from '../host/async.ts';
import { messageOf } from '../host/errors.ts';
import { counted } from '../host/text.ts';
import { acksInForce } from '../ledger/acks.ts';
import type { AckRecord } from '../ledger/records.ts';
import { PROBES_AT_ONCE, type Probe, probeOf } from '../session/probe.ts';
import { lastFetch } from '../store/last-fetch.ts';
import { listRecords } from '../store/records.ts';
import { ledgerTips, readOthers } from '../store/team-notes.ts';
import { toNote } from '../store/to-note.ts';
import { assemble } from './assemble.ts';
import { wantsHuman } from './attention.ts';
import { localMarkers, localSessions } from './local-rows.ts';
import { withoutPushed } from './marker.ts';
import { markLanded, teamRows } from './team-rows.ts';
import type { Board, BoardMarker, BoardSession } from './types.ts';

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

/** Why this clone may not know of all the debt there is. */
function doubts({ refs, config }: Workspace, markers: BoardMarker[], sessions: BoardSession[]): string[] {
  const unchecked = sessions.filter(({ ended, liveness }) => ended === undefined && liveness === 'gone').length;
  const stale = markers.filter(({ stale, removed }) => stale && !removed).length;
  return [
    ...config.problems,
    ledgerTips(refs).length === 0 &&
      markers.length + sessions.length === 0 &&
      `There is no ledger here. After \`git gate init\`, the first session starts one and \`git fetch\` brings the team's. Without it: \`git fetch ${config.remote} +${LEDGER_REF}:${LEDGER_REF}\`.`,
    unchecked > 0 &&
      `${counted(unchecked, 'session has', 'sessions have')} gone without a check of what was left. Run \`git gate end\`.`,
    stale > 0 && `${counted(stale, 'marker is', 'markers are')} out of date. Run \`git gate end\`.`,
  ].filter((doubt) => doubt !== false);
}

function baseOf({ refs, config }: Workspace): { base: string | null; problem?: string } {
  try {
    return { base: findBase(refs, config.remote, config.base).branch };
  } catch (error) {
    return { base: null, problem: `Ahead and behind are unknown: ${messageOf(error)}.` };
  }
}

export async function readBoard(workspace: Workspace): Promise<Board> {
  const { store, refs, config } = workspace;
  const probe = probeOf(workspace);
  const { base, problem } = baseOf(workspace);
  // Starting a process gets slower as this one grows, so git is asked before a large ledger is loaded.
  const sessions = await localSessions(workspace, probe, base !== null);
  const others = await readOthers(store, refs, config.remote, 'all');
  const acks = [
    ...others.records.filter((record) => record.kind === 'ack'),
    ...listRecords(store, 'ack').map((ack) => toNote(ack, store.clone, true) as AckRecord),
  ];
  const inForce = acksInForce(acks);
  const markers = localMarkers(workspace, probe, inForce);
  const team = teamRows(others.records, inForce, refs, config.remote);
  // A claim that cannot be held against the base stays on the board as its clone published it.
  if (base) await measureTeam(workspace, probe, team.sessions).catch(() => {});
  probe.save();
  const fetched = lastFetch(store.commonDir, config.remote);
  const mayLackTeam = fetched.onlyCloned && others.records.length === 0 && markers.length > 0;

  return assemble(
    others,
    { markers: withoutPushed([...markers, ...team.markers], refs), sessions: [...sessions, ...team.sessions] },
    {
      acks,
      unknown: doubts(workspace, markers, sessions),
      warnings: [
        ...(problem && (config.base || sessions.length > 0) ? [problem] : []),
        ...(mayLackTeam
          ? [
              `Cloning brings no ledger, so this is only your own. After \`git gate init\`, \`git fetch\` brings the team's.`,
            ]
          : []),
        ...config.ignored.map((key) => `${key} in ${CONFIG_FILE} has no effect: set it in your own git config.`),
      ],
      base,
      fetchedAt: fetched.at ?? null,
    },
  );
}
