import { type Refs, remoteTip } from '../git/refs.ts';
import type { Acks } from '../ledger/acks.ts';
import type { Flaw, LedgerRecord, MarkerRecord, SessionRecord } from '../ledger/records.ts';
import { RETENTION } from '../store/retention.ts';
import { isReady } from '../store/schemas.ts';
import { byWorktree, settleSuperseded } from './attention.ts';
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
  const { state, proposal, ended, flaw, at } = record;
  // The record becomes the row: copying ten thousand would take as long as starting Node.
  const session: BoardSession = Object.assign(record as Omit<SessionRecord, 'proposal'>, {
    own: false,
    here: false,
    needsHuman: false,
    liveness: ended === undefined ? ('unknown' as const) : ('gone' as const),
    proposal: proposal ?? null,
  });
  // Its `ready` counts only if the rest of the note bears it out.
  session.ready &&= isReady({ state, declaration: proposal && { proposal, flaw, at } });
  const lapse = session.ready ? flawInReady(record, marker, tipOf) : undefined;
  if (lapse) Object.assign(session, { ready: false, flaw: lapse[0], reason: lapse[1] });
  else if (flaw) session.reason = REASONS[flaw];
  if (marker?.retired) session.removed = true;

  if (flaw === 'landed') markLanded(session);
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

/** Takes the records over: they are not to be used afterwards. */
export function teamRows(
  records: LedgerRecord[],
  acks: Acks,
  refs: Refs,
  remote: string,
): { markers: BoardMarker[]; sessions: BoardSession[] } {
  const tipOf: TipOf = (branch) => (branch === undefined ? undefined : remoteTip(refs, remote, branch));
  const since = Date.now() - RETENTION;
  const active = new Set(records.filter(({ at }) => at > since).map(({ clone }) => clone));
  const markers = records.filter((record) => record.kind === 'marker');
  const markerAt = new Map(markers.map((marker) => [`${marker.clone}/${marker.id}`, marker]));
  const sessions = byWorktree(records.filter((record) => record.kind === 'session')).flatMap((group) => {
    const [{ clone, worktree }] = group;
    const marker = markerAt.get(`${clone}/${worktree}`);
    const rows = group.map((record) => teamSession(record, marker, tipOf));
    settleSuperseded(rows, (session) => hasWorkToReview(session, tipOf));
    if (!active.has(clone))
      for (const row of rows) Object.assign(row, { vanished: true, settled: row.settled ?? 'vanished' });
    return rows;
  });
  return {
    markers: markers.map((marker) =>
      boardMarker(marker, acks, { own: false, here: false, vanished: !active.has(marker.clone) || undefined }),
    ),
    sessions,
  };
}
