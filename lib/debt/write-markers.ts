import type { Finding } from '../checks/check.ts';
import { watchedSince } from '../evidence/whose-file.ts';
import { randomId } from '../host/hash.ts';
import { fileClock } from '../store/fired.ts';
import {
  currentSessions,
  listRecords,
  markersWithFindings,
  readRecord,
  type Store,
  unsettledMarkers,
} from '../store/records.ts';
import { retire } from '../store/retention.ts';
import { closedAt, type Marker, type Session, type StampedFinding, sessionToShow } from '../store/schemas.ts';
import type { Transaction } from '../store/transaction.ts';
import { noteExpiry } from './expiry.ts';
import type { CheckResults, WorktreeResult } from './run-checks.ts';

/** Files that an open session is using are no finding for a while. An ack of them holds when they become one again. */
function ackedWhileInUse(store: Store, { check }: Finding, previous: Marker | undefined): Earlier | undefined {
  if (!previous?.notices.some((notice) => notice.check === check && notice.inUse)) return undefined;
  const acks = listRecords(store, 'ack').filter((ack) => ack.marker.id === previous.id && ack.check === check);
  const [ack] = acks.sort((a, b) => (b.at ?? 0) - (a.at ?? 0));
  return ack && (ack.at ?? 0) >= Math.min(...currentSessions(store).map(({ started }) => started))
    ? { ...ack, stamp: ack.id, since: ack.at ?? 0 }
    : undefined;
}

type Earlier = Pick<StampedFinding, 'count' | 'bytes' | 'maxBytes' | 'keys' | 'unknown' | 'stamp' | 'since'>;

/** An ack that names its processes holds again when the finding is back to those, as after a resume or a passing child. */
function ackedByName(store: Store, { check, keys }: Finding): Earlier[] {
  const acks = keys && check === 'processes' ? listRecords(store, 'ack') : [];
  return acks
    .filter((ack) => ack.keys && ack.until > Date.now())
    .map((ack) => ({ ...ack, stamp: ack.id, since: ack.at ?? 0 }));
}

/** Where the earlier finding had too many things to name, its count alone decides. */
function covers(earlier: Earlier, { count, bytes = 0, keys = [], unknown }: Finding): boolean {
  const hasGrown = count > earlier.count || bytes > (earlier.maxBytes ?? earlier.bytes ?? 0);
  return !hasGrown && unknown === earlier.unknown && keys.every((key) => earlier.keys?.includes(key) ?? true);
}

/** A finding keeps its stamp, and so its ack, for as long as it neither grows nor gains a new thing. */
export function stamped(store: Store, finding: Finding, previous: Marker | undefined): StampedFinding {
  const carriers = finding.machineWide ? markersWithFindings(store) : [previous ?? []].flat();
  const before: Earlier | undefined =
    carriers.flatMap(({ findings }) => findings).find(({ check }) => check === finding.check) ??
    ackedWhileInUse(store, finding, previous);
  // An ack by name comes first, since the last finding may have a newer stamp that nobody accepted.
  const same = [...ackedByName(store, finding), before].find((earlier) => earlier && covers(earlier, finding));
  // The allowance stays as it was, or many small steps would add up unseen.
  const maxBytes = finding.maxBytes && Math.min(finding.maxBytes, same?.maxBytes ?? Infinity);
  return { ...finding, maxBytes, stamp: same?.stamp ?? randomId(), since: (before ?? same)?.since ?? Date.now() };
}

function nextMarker(store: Store, results: CheckResults, result: WorktreeResult, closing: Session[]): Marker {
  const { worktree, position, notices, expires, written } = result;
  const previous = readRecord(store, 'marker', worktree.id);
  const findings = result.findings.map((finding) => stamped(store, finding, previous));

  const isHere = (session: Session): boolean => session.worktree.id === worktree.id && !session.unlisted;
  const ended = closing
    .filter(isHere)
    .sort((a, b) => a.openedAt - b.openedAt)
    .at(-1);
  const shown = ended && sessionToShow(readRecord(store, 'session', previous?.lastSession ?? ''), ended);
  // Debt that a session found here and did not add to stays with whoever left it.
  const isInherited = findings.every(({ stamp }) => previous?.findings.some((old) => old.stamp === stamp));
  const dated = result.owedBy.flatMap((id) => readRecord(store, 'session', id) ?? []);
  const author =
    dated.sort((a, b) => a.openedAt - b.openedAt).at(-1) ??
    ended ??
    [results.viewer ?? []].flat().find((viewer) => viewer.briefed && isHere(viewer));
  const leaver =
    findings.length === 0 ? undefined : isInherited ? previous : { agent: author?.agent, session: author?.id };
  // A check that could not tell may yet need the timeline of any session that was here.
  const inDoubt = findings.some(({ unknown }) => unknown)
    ? [...(previous?.owedBy ?? []), ...closing.map(({ id }) => id)]
    : [];

  return {
    ...{ branch: previous?.branch, branchShared: previous?.branchShared, head: previous?.head, ...position },
    ...{ kind: 'marker', id: worktree.id, worktree, findings, notices, expires },
    // A check that did not run, or could not tell, forgets nothing.
    written: written ? (written.length > 0 ? written : undefined) : previous?.written,
    agent: leaver?.agent,
    session: leaver?.session,
    owedBy: [...new Set([...result.owedBy, ...inDoubt])],
    lastSession: shown?.id ?? previous?.lastSession,
    lastEnd: (ended && closedAt(ended)) ?? previous?.lastEnd,
    checkedAt: results.startedAt,
    watchedSince: watchedSince(store, previous) ?? fileClock(store),
  };
}

/**
 * Checks that started later and finished first know better, unless these account for a session's end. Each has then
 * seen a session as open that the other closed, so any debt of theirs is kept for the next check to date again.
 */
function toWrite(store: Store, marker: Marker, closing: Session[]): Marker | undefined {
  const { id, checkedAt, owedBy = [], written = [] } = marker;
  const newer = readRecord(store, 'marker', id);
  if (!newer || newer.checkedAt <= checkedAt || newer.checkedAt > Date.now()) return marker;
  if (!closing.some((session) => session.worktree.id === id || owedBy.includes(session.id))) return undefined;
  const missed = newer.owedBy?.filter((session) => !owedBy.includes(session)) ?? [];
  if (missed.length === 0) return marker;
  return { ...marker, stale: true, owedBy: [...owedBy, ...missed], written: [...written, ...(newer.written ?? [])] };
}

/** Records what the checks found, and returns this worktree's marker. `closing` are the sessions that they close. */
export function writeMarkers(transaction: Transaction, results: CheckResults, closing: Session[], by?: string): Marker {
  const { store } = transaction;
  const markerOf = (result: WorktreeResult): Marker => ({ ...nextMarker(store, results, result, closing), by });
  const here = markerOf(results.here);
  const written = [here, ...results.elsewhere.map(markerOf)].flatMap((marker) => toWrite(store, marker, closing) ?? []);
  const isCurrent = written.some(({ id }) => id === here.id);
  for (const marker of written) transaction.put(marker);
  if (isCurrent) noteExpiry(store, here.expires);
  for (const marker of unsettledMarkers(store)) {
    const findings = marker.findings.filter(
      ({ check, machineWide }) => !(machineWide && results.machineWide.has(check)),
    );
    if (results.removed.some(({ id }) => id === marker.id)) retire(transaction, marker);
    else if (isCurrent && marker.id !== here.id && findings.length < marker.findings.length)
      transaction.put({ ...marker, findings });
  }
  return here;
}
