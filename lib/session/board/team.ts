import { type Refs, remoteTip } from '../../git/refs.ts';
import type { Acks } from '../../ledger/acks.ts';
import { isReady } from '../../ledger/own.ts';
import type { Flaw, LedgerRecord, MarkerRecord, SessionRecord } from '../../ledger/records.ts';
import { RETENTION } from '../../ledger/retention.ts';
import { settleSuperseded } from './attention.ts';
import { boardMarker } from './marker.ts';
import type { BoardMarker, BoardSession } from './types.ts';

// Other clones' records, judged by the ledger and the remote's branches alone.

/** The commit that the remote's branch is at. No answer proves nothing: it may be unpushed, or not fetched. */
type TipOf = (branch: string | undefined) => string | undefined;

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
  tipOf: TipOf,
): [Flaw, string] | undefined {
  const tip = tipOf(branch);
  if (tip !== undefined && tip !== head) return ['moved', "the remote's branch is not at the commit that was checked"];
  // A session's end writes its marker, so only an open session can have one that is older than its claim.
  if (!marker || marker.branch !== branch || (ended === undefined && marker.at <= at)) return undefined;
  const uncommitted = marker.findings.find(({ check }) => check === 'uncommitted');
  if (uncommitted?.unknown) return ['unknown', REASONS.unknown];
  return uncommitted && ['dirty', 'its worktree has since shown uncommitted work'];
}

/** Its own clone withdraws a `ready` whose branch is gone. */
function hasWorkToReview({ state, ready, branch }: BoardSession, tipOf: TipOf): boolean {
  return state === 'awaiting' && (ready || tipOf(branch) !== undefined);
}

function teamSession(record: SessionRecord, marker: MarkerRecord | undefined, tipOf: TipOf): BoardSession {
  const { state, proposal, ended } = record;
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
  const lapse = session.ready ? flawInReady(record, marker, tipOf) : undefined;
  if (lapse) Object.assign(session, { ready: false, flaw: lapse[0], reason: lapse[1] });
  else if (record.flaw) session.reason = REASONS[record.flaw];
  if (marker?.retired) session.removed = true;

  if (record.flaw === 'landed') markLanded(session);
  // A question goes with its worktree, and work to review with its branch.
  if (!session.settled && ended !== undefined && session.removed && !hasWorkToReview(session, tipOf))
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
  refs: Refs,
  remote: string,
): { markers: BoardMarker[]; sessions: BoardSession[] } {
  const tipOf: TipOf = (branch) => (branch === undefined ? undefined : remoteTip(refs, remote, branch));
  const markers = new Map<string, MarkerRecord>();
  const active = new Set<string>();
  const since = Date.now() - RETENTION;
  for (const record of records) {
    if (record.kind === 'marker') markers.set(`${record.clone}/${record.id}`, record);
    if (record.at > since) active.add(record.clone);
  }
  const sessions = records
    .filter((record) => record.kind === 'session')
    .map((record) => teamSession(record, markers.get(`${record.clone}/${record.worktree}`), tipOf));
  for (const session of sessions) {
    if (!active.has(session.clone)) Object.assign(session, { vanished: true, settled: session.settled ?? 'vanished' });
  }
  settleSuperseded(sessions, (session) => hasWorkToReview(session, tipOf));
  return {
    markers: [...markers.values()].map((marker) =>
      boardMarker(marker, acks, { own: false, here: false, vanished: !active.has(marker.clone) || undefined }),
    ),
    sessions,
  };
}
