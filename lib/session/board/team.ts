import type { Acks } from '../../ledger/acks.ts';
import { isReady } from '../../ledger/own.ts';
import type { Flaw, LedgerRecord, MarkerRecord, SessionRecord } from '../../ledger/records.ts';
import { RETENTION } from '../../ledger/retention.ts';
import { settleSuperseded } from './attention.ts';
import { boardMarker } from './marker.ts';
import type { BoardMarker, BoardSession } from './types.ts';

// Other clones' records, judged by the ledger and the remote's branches alone.

export interface RemoteBranches {
  tip(branch: string): string | undefined;
  /** Whether a branch that has no tip here is gone from the remote, and not merely unfetched. */
  complete: boolean;
}

/** A note names the flaw and never carries its wording. */
const REASONS: Record<Flaw, string> = {
  dirty: 'the tree has uncommitted work',
  operation: 'a git operation is half done',
  'not-ahead': 'there is no commit to review',
  landed: 'the work has landed',
  unlanded: 'commits have not landed',
  'no-waker': 'nothing will wake it',
  moved: 'the branch has moved since it was checked',
  unknown: 'its state could not be checked',
};

function flawInReady(
  { branch, head, at, ended }: SessionRecord,
  marker: MarkerRecord | undefined,
  branches: RemoteBranches,
): [Flaw, string] | undefined {
  const tip = branch === undefined ? undefined : branches.tip(branch);
  if (tip !== undefined && tip !== head) return ['moved', "the remote's branch is not at the commit that was checked"];
  // A session's end writes its marker, so only an open session can have one that is older than its claim.
  if (!marker || marker.branch !== branch || (ended === undefined && marker.at <= at)) return undefined;
  const uncommitted = marker.findings.find(({ check }) => check === 'uncommitted');
  if (uncommitted?.unknown) return ['unknown', REASONS.unknown];
  return uncommitted && ['dirty', 'its worktree has since shown uncommitted work'];
}

function teamSession(record: SessionRecord, marker: MarkerRecord | undefined, branches: RemoteBranches): BoardSession {
  const { state, proposal, branch, ended } = record;
  const session: BoardSession = {
    own: false,
    here: false,
    needsHuman: false,
    liveness: ended === undefined ? 'unknown' : 'gone',
    ...record,
    proposal: proposal ?? null,
  };
  // Its `ready` counts only if the rest of the note bears it out.
  session.ready &&= isReady({ state, declaration: proposal && { proposal, flaw: record.flaw, at: record.at } });
  const lapse = session.ready ? flawInReady(record, marker, branches) : undefined;
  if (lapse) Object.assign(session, { ready: false, flaw: lapse[0], reason: lapse[1] });
  else if (record.flaw) session.reason = REASONS[record.flaw];
  if (marker?.retired) session.removed = true;
  if (ended === undefined) return session;

  // A question goes with its worktree, and work to review with its branch.
  const isPublished = branch !== undefined && branches.tip(branch) !== undefined;
  const mayBePublished = isPublished || (branch !== undefined && !branches.complete);
  if (state === 'awaiting' && record.flaw === 'landed') session.settled = 'landed';
  else if (state === 'awaiting' && branch !== undefined && !mayBePublished) session.settled = 'removed';
  else if (session.removed && !(state === 'awaiting' && (session.ready ? mayBePublished : isPublished)))
    session.settled = 'removed';
  return session;
}

/** For a claim whose commit the base is found to hold. */
export function markLanded(session: BoardSession): void {
  if (session.state !== 'awaiting') return;
  session.settled = 'landed';
  if (session.proposal === 'merge') Object.assign(session, { ready: false, flaw: 'landed', reason: REASONS.landed });
}

export function teamRows(
  records: LedgerRecord[],
  acks: Acks,
  branches: RemoteBranches,
): { markers: BoardMarker[]; sessions: BoardSession[] } {
  const markers = new Map<string, MarkerRecord>();
  const active = new Set<string>();
  const since = Date.now() - RETENTION;
  for (const record of records) {
    if (record.kind === 'marker') markers.set(`${record.clone}/${record.id}`, record);
    if (record.at > since) active.add(record.clone);
  }
  const sessions = records
    .filter((record) => record.kind === 'session')
    .map((record) => teamSession(record, markers.get(`${record.clone}/${record.worktree}`), branches));
  for (const session of sessions) {
    if (!active.has(session.clone)) Object.assign(session, { vanished: true, settled: session.settled ?? 'vanished' });
  }
  settleSuperseded(sessions);
  return {
    markers: [...markers.values()].map((marker) =>
      boardMarker(marker, acks, { own: false, here: false, vanished: !active.has(marker.clone) || undefined }),
    ),
    sessions,
  };
}
