import type { TeamDebt, Workspace } from '../config/workspace.ts';
import { type Presence, requireViewOfLeftovers } from '../evidence/presence.ts';
import { findLeftovers } from '../evidence/whose-process.ts';
import { DAY } from '../host/units.ts';
import { type Acks, unacked } from '../ledger/acks.ts';
import type { MarkerRecord } from '../ledger/records.ts';
import { told } from '../store/cache.ts';
import { locate } from '../store/identity.ts';
import { currentSessions, readRecord, type Store, unsettledMarkers } from '../store/records.ts';
import { RETENTION } from '../store/retention.ts';
import { closedAt, type Marker, type Session, type StampedFinding, type Worktree } from '../store/schemas.ts';
import { hasExpired } from './expiry.ts';

/** The clone's debt after the checks have run. */
export interface Report {
  here: Marker;
  /** The clone's other markers that have findings, acked or not. */
  elsewhere: Marker[];
  acks: Acks;
}

/** The debt that a starting session is told of. Every marker in it has findings, none of them acked. */
export interface InheritedDebt {
  /** The session that is told left this worktree's debt itself, before it was resumed. */
  isResumed?: boolean;
  here?: Marker;
  elsewhere: Marker[];
  /** Other clones', on this branch and on others. */
  onBranch: MarkerRecord[];
  others: MarkerRecord[];
}

const GREEN_FOR = 7 * DAY;

/**
 * Whether a start can believe the markers, and need not run the checks. An agent outlives its own end hook, so the
 * last session is most often still owing. That is no reason to check if it has left nothing since.
 */
export async function canSkipChecks(
  { store, worktree }: Workspace,
  presences: Presence[],
  acks: Acks,
): Promise<boolean> {
  const marker = readRecord(store, 'marker', worktree.id);
  if (!marker || marker.stale || marker.findings.length > 0) return false;
  if (Math.abs(Date.now() - marker.checkedAt) > GREEN_FOR || hasExpired(store, marker)) return false;
  if (unsettledMarkers(store).some(({ stale, findings }) => stale || unacked(findings, acks).length > 0)) return false;
  const absent = presences.filter(({ liveness }) => liveness !== 'live').map(({ session }) => session);
  if (absent.length === 0) return true;
  // A worktree that is removed takes its marker along, and not the stashes or the disk space that the marker listed.
  const mayOwe = (session: Session): boolean =>
    !closedAt(session) ||
    session.activity.leftRunning !== undefined ||
    isOwedFor(store, session) ||
    locate(store.commonDir, session.worktree) === 'removed';
  if (absent.some(mayOwe)) return false;
  const leftovers = await requireViewOfLeftovers(presences)
    .then(() => findLeftovers(presences))
    .catch(() => undefined);
  return leftovers?.length === 0;
}

/** Whether a marker dates something to the session. `checked` are more worktrees where one may. */
export function isOwedFor(store: Store, session: Session, checked: Worktree[] = []): boolean {
  const worktrees = [session.worktree, ...(session.former ?? []), ...checked];
  const markers = [...worktrees.flatMap(({ id }) => readRecord(store, 'marker', id) ?? []), ...unsettledMarkers(store)];
  return markers.some(({ owedBy }) => owedBy?.includes(session.id));
}

/** Processes are shown to every worktree too, and two sessions should not race to clear the same thing. */
export function assignmentOf({ check, since, machineWide }: StampedFinding): string[] {
  return machineWide || check === 'processes' ? [`${check} ${since}`] : [];
}

/** Read this under the lock: a session that started alongside this one may have taken some just now. */
export function takenByOthers({ store }: Workspace, presences: Presence[], id: string): Set<string> {
  const gone = new Set(presences.filter(({ present }) => !present).map(({ session }) => session.id));
  const rivals = currentSessions(store).filter((other) => other.id !== id && !closedAt(other) && !gone.has(other.id));
  return new Set(rivals.flatMap(({ assigned = [] }) => assigned));
}

/** The markers with only the findings that pass, and without those that are left with none. */
export function keeping<M extends { findings: unknown[] }>(
  markers: M[],
  test: (finding: M['findings'][number]) => boolean,
): M[] {
  return markers
    .map((marker) => (marker.findings.every(test) ? marker : { ...marker, findings: marker.findings.filter(test) }))
    .filter(({ findings }) => findings.length > 0);
}

export const episodesOf = (others: MarkerRecord[]): string[] =>
  others.flatMap(({ id, findings }) => findings.map(({ since }) => `${id} ${since}`));

/** Other clones' debt on other branches is mentioned once each time that some appears. */
export const OTHERS_TOPIC = 'others';

export function inheritedDebt(
  { refs, store }: Workspace,
  team: TeamDebt,
  report?: Report,
  taken = new Set<string>(),
): InheritedDebt {
  const isOwed = ({ stamp }: { stamp: string }): boolean => !team.acks.has(stamp);
  const isFree = (finding: StampedFinding): boolean =>
    isOwed(finding) && !assignmentOf(finding).some((key) => taken.has(key));
  const recent = team.markers.filter(({ at }) => Date.now() - at < RETENTION);
  const foreign = keeping(recent, isOwed).sort((a, b) => b.at - a.at);
  const isOnBranch = ({ branch }: MarkerRecord): boolean => branch !== undefined && branch === refs.branch;
  const others = foreign.filter((marker) => !isOnBranch(marker));
  const isNews = others.length > 0 && !episodesOf(others).every(told(store, OTHERS_TOPIC).has);
  return {
    here: keeping(report ? [report.here] : [], isFree)[0],
    elsewhere: keeping(report?.elsewhere ?? [], isFree).sort((a, b) => b.checkedAt - a.checkedAt),
    onBranch: foreign.filter(isOnBranch),
    others: isNews ? others : [],
  };
}
