import type { Workspace } from '../config/workspace.ts';
import { nextMarker } from '../debt/next-marker.ts';
import type { Inspection, Survey } from '../debt/run-checks.ts';
import type { Presence } from '../evidence/presence.ts';
import type { Acks } from '../ledger/acks.ts';
import { lastSeen } from '../store/activity.ts';
import { fileClock } from '../store/layout.ts';
import { currentSessions, markersWithFindings, readRecord, type Store, unsettledMarkers } from '../store/records.ts';
import { isRetentionDue, retire } from '../store/retention.ts';
import type { Marker, Session } from '../store/schemas.ts';
import { standingSession, worksIn } from '../store/schemas.ts';
import { transact } from '../store/transaction.ts';
import { saveSession } from './dispatch.ts';
import { tidy } from './tidy.ts';
import { leave } from './transition.ts';

/** The clone's debt after a survey. */
export interface Report {
  here: Marker;
  /** The clone's other markers that have findings, acked or not. */
  elsewhere: Marker[];
  acks: Acks;
}

function markerFor(
  workspace: Workspace,
  survey: Survey,
  acks: Acks,
  inspection: Inspection,
  closed: Session[],
): Marker {
  const { store } = workspace;
  const isHere = ({ worktree, unlisted }: Session): boolean => worktree.id === inspection.worktree.id && !unlisted;
  const ended = closed
    .filter(isHere)
    .sort((a, b) => a.openedAt - b.openedAt)
    .at(-1);
  const previous = readRecord(store, 'marker', inspection.worktree.id);
  const earlier = ended && previous?.lastSession ? readRecord(store, 'session', previous.lastSession) : undefined;
  return nextMarker({
    inspection,
    previous,
    carried: inspection.findings.some(({ machineWide }) => machineWide)
      ? markersWithFindings(store).flatMap(({ findings }) => findings.filter(({ machineWide }) => machineWide))
      : [],
    acks,
    checkedAt: survey.startedAt,
    fileTime: store.mode === 'read' ? Date.now() : fileClock(store.commonDir),
    user: workspace.config.user,
    last: ended && { lastSession: standingSession(earlier, ended).id, lastEnd: ended.ended },
    author: ended ?? [survey.viewer ?? []].flat().find((viewer) => viewer.briefed && isHere(viewer)),
    hasOpenSession: currentSessions(store).some(
      (open) =>
        worksIn(open, inspection.worktree.id) && open.ended === undefined && !closed.some(({ id }) => id === open.id),
    ),
  });
}

/** The session as it stands now, closed, unless it was reopened while the suite ran. */
function close(store: Store, survey: Survey, { session: surveyed, liveness }: Presence): Session[] {
  const session = readRecord(store, 'session', surveyed.id);
  if (session?.openedAt !== surveyed.openedAt) return [];
  const lingering = survey.leftovers?.some((left) => left.session.id === session.id && left.tie !== 'shared') ?? true;
  if (session.ended !== undefined) return [{ ...session, lingering }];
  const inspection = [survey.here, ...survey.elsewhere].find(({ worktree }) => worktree.id === session.worktree.id);
  return [
    {
      ...leave(session, Date.now()),
      // A declared session stays pinned to what it declared.
      ...(session.ending && !session.declaration?.commit && inspection?.position),
      ended: session.ending ? Date.now() : lastSeen(store, session) || Date.now(),
      closedAs: session.ending ? undefined : liveness === 'gone' ? 'gone' : 'silent',
      ending: undefined,
      pending: undefined,
      lingering,
    },
  ];
}

/** The report that `settle` would give, for a caller that must not or cannot write. */
export function preview(workspace: Workspace, survey: Survey, acks: Acks): Report {
  const { store } = workspace;
  const fresh = survey.elsewhere.map((inspection) => markerFor(workspace, survey, acks, inspection, []));
  const seen = new Set([workspace.worktree, ...survey.removed, ...fresh].map(({ id }) => id));
  const elsewhere = [...fresh, ...markersWithFindings(store).filter(({ id }) => !seen.has(id))];
  return {
    here: markerFor(workspace, survey, acks, survey.here, []),
    elsewhere: elsewhere.filter(({ findings }) => findings.length > 0),
    acks,
  };
}

/** Writes what a survey found: the markers first, so that a session is never closed with its debt unrecorded. */
export function settle(workspace: Workspace, survey: Survey, acks: Acks): Promise<Report> {
  const { store } = workspace;
  return transact(store, (transaction) => {
    const finished = survey.presences.filter((presence) => presence.finished);
    const sessions = finished.flatMap((presence) => close(store, survey, presence));
    const closed = sessions.filter(({ id }) => readRecord(store, 'session', id)?.ended === undefined);
    const here = markerFor(workspace, survey, acks, survey.here, closed);

    const written = [
      here,
      ...survey.elsewhere.map((inspection) => markerFor(workspace, survey, acks, inspection, closed)),
    ].filter(({ id }) => {
      // A suite that started later and finished first knows better, unless this one accounts for a session's end.
      const checkedAt = readRecord(store, 'marker', id)?.checkedAt ?? 0;
      return (
        checkedAt <= survey.startedAt || checkedAt > Date.now() || closed.some(({ worktree }) => worktree.id === id)
      );
    });
    for (const marker of written) transaction.put(marker);
    for (const marker of unsettledMarkers(store)) {
      const findings = marker.findings.filter(
        ({ check, machineWide }) => !(machineWide && survey.machineWide.has(check)),
      );
      if (survey.removed.some(({ id }) => id === marker.id)) retire(transaction, marker);
      else if (written.includes(here) && marker.id !== here.id && findings.length < marker.findings.length) {
        transaction.put({ ...marker, findings });
      }
    }
    for (const session of sessions) saveSession(transaction, session);
    if (isRetentionDue(store)) tidy(transaction);
    return { here, elsewhere: markersWithFindings(store).filter(({ id }) => id !== here.id), acks };
  });
}
