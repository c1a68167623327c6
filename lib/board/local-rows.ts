import type { Workspace } from '../config/workspace.ts';
import { sessionLiveness } from '../evidence/presence.ts';
import { findBase } from '../git/base.ts';
import { mapLimited } from '../host/async.ts';
import type { Acks } from '../ledger/acks.ts';
import type { MarkerRecord, SessionRecord } from '../ledger/records.ts';
import { asItStands } from '../session/lapse.ts';
import { PROBES_AT_ONCE, type Probe } from '../session/probe.ts';
import { knownStanding } from '../session/read-facts.ts';
import { listRecords } from '../store/records.ts';
import { needsHuman } from '../store/retention.ts';
import { closedAt, type Marker, type Session, type Worktree } from '../store/schemas.ts';
import { toNote } from '../store/to-note.ts';
import { byWorktree, isOpen, settleSuperseded, wantsHuman } from './attention.ts';
import { boardMarker } from './marker.ts';
import type { BoardMarker, BoardSession } from './types.ts';

// This clone's records, in full and held against the repository as it is now.

function whereIs(
  workspace: Workspace,
  probe: Probe,
  worktree: Worktree,
): Pick<BoardMarker, 'own' | 'here' | 'path' | 'removed'> {
  const repo = probe.worktree(worktree);
  const path = typeof repo === 'string' ? worktree.root : repo.root;
  return { own: true, here: worktree.id === workspace.worktree.id, path, removed: repo === 'removed' || undefined };
}

export function localMarkers(workspace: Workspace, probe: Probe, acks: Acks): BoardMarker[] {
  return listRecords(workspace.store, 'marker').map((marker: Marker) => {
    const record = toNote(marker, workspace.store.clone, true) as MarkerRecord;
    const findings = record.findings.map((finding, index) => ({ ...finding, ...marker.findings[index] }));
    return boardMarker({ ...record, findings, notices: marker.notices }, acks, {
      ...whereIs(workspace, probe, marker.worktree),
      stale: marker.stale,
    });
  });
}

async function localSession(workspace: Workspace, probe: Probe, stored: Session): Promise<BoardSession> {
  const liveness = await sessionLiveness(stored);
  const session = await asItStands(workspace, stored, liveness, probe);
  const record = toNote(session, workspace.store.clone, true) as SessionRecord;
  return {
    ...record,
    ...whereIs(workspace, probe, stored.worktree),
    proposal: record.proposal ?? null,
    liveness,
    needsHuman: false,
    reason: session.declaration?.reason,
    settled: record.state === 'awaiting' && record.flaw === 'landed' ? 'landed' : undefined,
    declaredAt: session.declaration?.at,
  };
}

/** Brings the row's branch, ahead and behind up to date, and settles it if its work has landed or is gone. */
async function measure({ refs, config }: Workspace, probe: Probe, stored: Session, row: BoardSession): Promise<void> {
  const repo = probe.worktree(stored.worktree);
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

export async function localSessions(workspace: Workspace, probe: Probe, hasBase: boolean): Promise<BoardSession[]> {
  const stored = listRecords(workspace.store, 'session').filter(({ unlisted }) => !unlisted);
  const tips = stored
    .filter((session) => closedAt(session) === undefined || needsHuman(session))
    .flatMap(({ branch }) => workspace.refs.tips.get(`refs/heads/${branch}`) ?? []);
  if (hasBase) await probe.expect(tips, probe.against(undefined));
  const rows = await mapLimited(stored, PROBES_AT_ONCE, (session) => localSession(workspace, probe, session));
  const hasWorkToReview = ({ state, ready, branch }: BoardSession): boolean =>
    state === 'awaiting' && (ready || workspace.refs.tips.has(`refs/heads/${branch}`));
  for (const group of byWorktree(rows)) settleSuperseded(group, hasWorkToReview);
  const shown = [...rows.entries()].filter(([, row]) => isOpen(row) || wantsHuman(row));
  await mapLimited(shown, PROBES_AT_ONCE, ([index, row]) =>
    // With no base, or a pruned commit, the row keeps what was counted at the declaration and stays on the board.
    measure(workspace, probe, stored[index] as Session, row).catch(() => {}),
  );
  return rows;
}
