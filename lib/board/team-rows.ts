import { type Refs, remoteTip } from '../git/refs.ts';
import type { Acks } from '../ledger/acks.ts';
import { type AckRecord, FLAW_MEANINGS, type Flaw, type MarkerRecord, type SessionRecord } from '../ledger/records.ts';
import { RETENTION } from '../store/retention.ts';
import type { Others } from '../store/team-notes.ts';
import { isCurrent } from './attention.ts';
import { boardMarker } from './marker.ts';
import type { HasLeft } from './remote-branches.ts';
import { sessionRow } from './session-row.ts';
import { byWorktree, settleSuperseded, settleTakenOver } from './superseded.ts';
import type { BoardClone, BoardMarker, BoardSession } from './types.ts';

// Other clones' records, judged by the ledger and the remote's branches alone.

/** What the reader knows of the remote. A branch that `refs` lacks may be gone, or only not fetched. */
export interface Remote {
  name: string;
  refs: Refs;
  base: string | null;
}

/** The part of the judgement that does not depend on the time, and so can be cached. */
export interface Team extends Pick<Others, 'unreadable' | 'failures'> {
  sessions: BoardSession[];
  markers: MarkerRecord[];
  acks: AckRecord[];
  clones: BoardClone[];
  omitted?: number;
}

const tipOf = ({ name, refs }: Remote, branch: string | undefined): string | undefined =>
  branch === undefined ? undefined : remoteTip(refs, name, branch);

/** Whether sessions of different clones on this branch are at the same piece of work. */
export function isSharedTopic(remote: Remote, branch: string): boolean {
  return branch !== remote.base && tipOf(remote, branch) !== undefined;
}

/** What the remote and the worktree's marker show against a `ready` that its clone still publishes. */
function evidenceAgainst(
  { branch, head, at, ended }: BoardSession,
  marker: MarkerRecord | undefined,
  remote: Remote,
): [Flaw, string] | undefined {
  const tip = tipOf(remote, branch);
  if (tip !== undefined && tip !== head) return ['moved', "the remote's branch is not at the commit that was checked"];
  // A session's end writes its marker, so only an open session can have one that is older than its claim.
  if (!marker || marker.branch !== branch || (ended === undefined && marker.at <= at)) return undefined;
  const uncommitted = marker.findings.find(({ check }) => check === 'uncommitted');
  if (uncommitted?.unknown) return ['unknown', FLAW_MEANINGS.unknown];
  return uncommitted && ['dirty', 'its worktree has since shown uncommitted work'];
}

/** Its own clone withdraws a `ready` whose branch is gone. */
function hasWorkToReview({ state, ready, branch }: BoardSession, remote: Remote): boolean {
  return state === 'awaiting' && (ready || tipOf(remote, branch) !== undefined);
}

function teamSession(record: SessionRecord, marker: MarkerRecord | undefined, remote: Remote): BoardSession {
  const row = sessionRow(record, record.ended === undefined ? 'unknown' : 'gone');
  const lapse = row.ready ? evidenceAgainst(row, marker, remote) : undefined;
  if (lapse) Object.assign(row, { ready: false, flaw: lapse[0], reason: lapse[1] });
  if (marker?.retired) row.removed = true;
  // A question goes with its worktree, and work to review with its branch.
  if (row.ended !== undefined && row.removed && !hasWorkToReview(row, remote)) row.settled ??= 'removed';
  return row;
}

function clonesOf({ records }: Others): BoardClone[] {
  const clones = new Map<string, BoardClone>();
  for (const { clone: id, by, label, at } of records) {
    if (at > (clones.get(id)?.publishedAt ?? -1)) clones.set(id, { id, by, label, publishedAt: at });
  }
  return [...clones.values()].sort((a, b) => b.publishedAt - a.publishedAt);
}

/** Takes the records over: they are not to be used afterwards. */
export function teamOf(others: Others, remote: Remote): Team {
  const { records, unreadable, failures } = others;
  const markers = records.filter((record) => record.kind === 'marker');
  const markerAt = new Map(markers.map((marker) => [`${marker.clone}/${marker.id}`, marker]));
  const sessions = byWorktree(records.filter((record) => record.kind === 'session')).flatMap((group) => {
    const [{ clone, worktree }] = group;
    const marker = markerAt.get(`${clone}/${worktree}`);
    const rows = group.map((record) => teamSession(record, marker, remote));
    settleSuperseded(rows, (session) => hasWorkToReview(session, remote));
    return rows;
  });
  settleTakenOver(sessions, sessions, (branch) => isSharedTopic(remote, branch));
  const acks = records.filter((record) => record.kind === 'ack');
  return { sessions, markers, acks, clones: clonesOf(others), unreadable, failures };
}

/** A note names a branch once the remote has it, unless `gate.detail` is on. An older writer shows that only by `note`. */
function wasPushed({ branch, unpushed, note }: BoardSession): boolean {
  return branch !== undefined && !(unpushed ?? note !== undefined);
}

/** The team's rows as of now. */
export function teamRows(
  { sessions, markers, clones }: Team,
  acks: Acks,
  hasLeft?: HasLeft,
): { markers: BoardMarker[]; sessions: BoardSession[] } {
  const since = Date.now() - RETENTION;
  const vanished = new Set(clones.filter(({ publishedAt }) => publishedAt <= since).map(({ id }) => id));
  for (const row of sessions) {
    if (vanished.has(row.clone)) Object.assign(row, { vanished: true, settled: row.settled ?? 'vanished' });
    else if (isCurrent(row) && wasPushed(row) && hasLeft?.(row.branch ?? '', row.at)) row.settled = 'removed';
  }
  return {
    markers: markers.map((marker) =>
      boardMarker(marker, acks, { own: false, here: false, vanished: vanished.has(marker.clone) || undefined }),
    ),
    sessions,
  };
}
