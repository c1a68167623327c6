import { sessionLiveness } from '../evidence/presence.ts';
import { findBase } from '../git/base.ts';
import { mapLimited } from '../host/async.ts';
import type { Acks } from '../ledger/acks.ts';
import type { OwnMarker, OwnSession, Place } from '../store/schemas.ts';
import { project } from '../store/to-note.ts';
import type { MarkerRecord, SessionRecord } from '../ledger/records.ts';
import { needsHuman } from '../store/retention.ts';
import { listOwn } from '../store/records.ts';
import { knownStanding } from '../session/read-facts.ts';
import { asItStands } from '../session/lapse.ts';
import type { Look } from '../config/workspace.ts';
import { PROBES_AT_ONCE, type Probe } from '../session/probe.ts';
import { byWorktree, isOpen, settleSuperseded, wantsHuman } from './attention.ts';
import { boardMarker } from './marker.ts';
import type { BoardMarker, BoardSession } from './types.ts';

// This clone's records, in full and held against the repository as it is now.

function whereIs(look: Look, probe: Probe, place: Place): Pick<BoardMarker, 'own' | 'here' | 'path' | 'removed'> {
  const repo = probe.worktree(place);
  const path = typeof repo === 'string' ? place.root : repo.root;
  return { own: true, here: place.id === look.place.id, path, removed: repo === 'removed' || undefined };
}

export function ownMarkers(look: Look, probe: Probe, acks: Acks): BoardMarker[] {
  return listOwn(look.store, 'marker').map((marker: OwnMarker) => {
    const record = project(marker, look.store.clone, true) as MarkerRecord;
    const findings = record.findings.map((finding, index) => ({ ...finding, ...marker.findings[index] }));
    return boardMarker({ ...record, findings, notices: marker.notices }, acks, {
      ...whereIs(look, probe, marker.place),
      stale: marker.stale,
    });
  });
}

async function ownSession(look: Look, probe: Probe, stored: OwnSession): Promise<BoardSession> {
  const liveness = await sessionLiveness(stored);
  const session = await asItStands(look, stored, liveness, probe);
  const record = project(session, look.store.clone, true) as SessionRecord;
  return {
    ...record,
    ...whereIs(look, probe, stored.place),
    proposal: record.proposal ?? null,
    liveness,
    needsHuman: false,
    reason: session.declaration?.reason,
    settled: record.state === 'awaiting' && record.flaw === 'landed' ? 'landed' : undefined,
    declaredAt: session.declaration?.at,
  };
}

/** Brings the row's branch, ahead and behind up to date, and settles it if its work has landed or is gone. */
async function measure({ refs, config }: Look, probe: Probe, stored: OwnSession, row: BoardSession): Promise<void> {
  const repo = probe.worktree(stored.place);
  const open = isOpen(row);
  const awaiting = row.state === 'awaiting';
  // A claim is about the branch that it was made on. Any other session is wherever its worktree is.
  if (open && !awaiting && typeof repo !== 'string') Object.assign(row, await probe.head(repo));
  const commit = row.branch ? refs.tips.get(`refs/heads/${row.branch}`) : row.head;
  if (!open && (awaiting ? !commit || (row.removed && !row.branch) : row.removed)) row.settled = 'removed';
  if (!commit || row.settled) return;

  const against = probe.against(row.branch);
  // A session that committed nothing, or only on the base branch, has no work whose landing would answer it.
  const hasWork =
    awaiting || (commit !== stored.startHead && row.branch !== findBase(refs, config.remote, config.base).branch);
  const { ahead, behind, landed } =
    hasWork && (awaiting || !open)
      ? (knownStanding(stored.declaration, commit, against) ?? (await probe.standing(commit, against)))
      : { ...(await probe.distance(commit, against)), landed: false };
  Object.assign(row, { ahead, behind, measured: true });
  if (landed) row.settled = 'landed';
}

export async function ownSessions(look: Look, probe: Probe, hasBase: boolean): Promise<BoardSession[]> {
  const stored = listOwn(look.store, 'session').filter(({ unlisted }) => !unlisted);
  const tips = stored
    .filter((session) => session.ended === undefined || needsHuman(session))
    .flatMap(({ branch }) => look.refs.tips.get(`refs/heads/${branch}`) ?? []);
  if (hasBase) await probe.expect(tips, probe.against(undefined));
  const rows = await mapLimited(stored, PROBES_AT_ONCE, (session) => ownSession(look, probe, session));
  const hasWorkToReview = ({ state, ready, branch }: BoardSession): boolean =>
    state === 'awaiting' && (ready || look.refs.tips.has(`refs/heads/${branch}`));
  for (const group of byWorktree(rows)) settleSuperseded(group, hasWorkToReview);
  const shown = [...rows.entries()].filter(([, row]) => isOpen(row) || wantsHuman(row));
  await mapLimited(shown, PROBES_AT_ONCE, ([index, row]) =>
    // With no base, or a pruned commit, the row keeps what was counted at the declaration and stays on the board.
    measure(look, probe, stored[index] as OwnSession, row).catch(() => {}),
  );
  return rows;
}
