import { readAcks, type Workspace } from '../config/workspace.ts';
import { isOwedFor, type Report } from '../debt/inherited-debt.ts';
import { type CheckOrder, type CheckResults, runChecks } from '../debt/run-checks.ts';
import { stamped, writeMarkers } from '../debt/write-markers.ts';
import { currentPresences, type Presence } from '../evidence/presence.ts';
import { withLeftovers } from '../evidence/timeline.ts';
import { readStatus, type Status } from '../git/status.ts';
import { mapLimited } from '../host/async.ts';
import { memo } from '../host/memo.ts';
import { lastSeen } from '../store/deferred-events.ts';
import { fileClock } from '../store/fired.ts';
import { markersWithFindings, readRecord, type Store } from '../store/records.ts';
import { applyRetention, isRetentionDue } from '../store/retention.ts';
import { closedAt, type Session } from '../store/schemas.ts';
import { transact } from '../store/transaction.ts';
import { apply, foresee, needsFacts } from './dispatch.ts';
import { carryOut } from './effects.ts';
import type { SessionEvent, Step } from './events.ts';
import type { Facts } from './judge-declaration.ts';
import { readFacts } from './read-facts.ts';

// Runs the checks, writes the markers, and closes each session that has ended or died. Every start that is not
// green, every end and `git gate end` come through here.

export interface RefreshOrder {
  /** The session that asks, whose own changes count. */
  viewer?: Session;
  presences?: Presence[];
  /** For an end hook: only this worktree and this session, so that sessions which end together share no work. */
  only?: { session?: string };
}

function statusOnce(): CheckOrder['status'] {
  const statuses = memo<Promise<Status>>();
  return (repo) => statuses(repo.gitDir, () => readStatus(repo));
}

/** A session is owing while one of its processes runs, or a marker dates something to it. */
function isOwing(store: Store, session: Session, { leftovers, here, elsewhere }: CheckResults): boolean {
  if (leftovers?.some((left) => left.session.id === session.id && left.tie !== 'shared') ?? true) return true;
  return isOwedFor(
    store,
    session,
    [here, ...elsewhere].map(({ worktree }) => worktree),
  );
}

function checkedEvent(store: Store, { session, liveness }: Presence, results?: CheckResults): SessionEvent {
  const fileTime = results ? fileClock(store) : 0;
  const { leftRunning } = withLeftovers({ marks: [] }, results?.leftovers ?? [], session.id);
  const earlier = session.activity.leftRunning;
  return {
    kind: 'checked',
    ...{ at: Date.now(), fileTime, liveness, lastSeen: lastSeen(store, session) },
    owing: !results || isOwing(store, session, results),
    leftRunning: leftRunning
      ? { ...leftRunning, from: earlier?.from ?? leftRunning.from }
      : earlier && { to: fileTime, ...earlier },
    made: results?.made.get(session.id) ?? [],
    position:
      results &&
      [results.here, ...results.elsewhere].find(({ worktree }) => worktree.id === session.worktree.id)?.position,
  };
}

/** Does all the looking, and returns the step that writes. An end hook that runs out of time stops between the two. */
export async function prepareRefresh(workspace: Workspace, order: RefreshOrder = {}): Promise<() => Promise<Report>> {
  const { store } = workspace;
  const { viewer, only, presences = await currentPresences(store) } = order;
  const finished = presences.filter(
    ({ finished, session }) =>
      finished && (!only || session.id === only.session || session.worktree.id === workspace.worktree.id),
  );
  const status = statusOnce();
  const facts = new Map<string, Facts>();
  const [results, acks] = await Promise.all([
    runChecks(workspace, {
      presences,
      finished: finished.map(({ session }) => session),
      viewer,
      recheck: !only,
      status,
    }),
    readAcks(workspace),
    mapLimited(finished, 4, async (presence) => {
      const { id, declaration } = presence.session;
      if (needsFacts(foresee(store, id, checkedEvent(store, presence))))
        facts.set(id, await readFacts(store, presence.session, declaration, { workspace, presences, status }));
    }),
  ]);

  const steps: Step[] = [];
  const write = (): Promise<Report> =>
    transact(store, (transaction) => {
      // One that was resumed while the checks ran is no longer theirs to close.
      const still = finished.filter(
        ({ session }) => readRecord(store, 'session', session.id)?.openedAt === session.openedAt,
      );
      const closing = still
        .filter(({ session }) => closedAt(readRecord(store, 'session', session.id) ?? session) === undefined)
        .map(
          (presence) =>
            foresee(store, presence.session.id, checkedEvent(store, presence), facts.get(presence.session.id)).session,
        );
      // The markers go first, so that a session is never closed with its debt unrecorded.
      const here = writeMarkers(transaction, results, closing, workspace.config.user);
      for (const presence of still)
        steps.push(
          apply(
            transaction,
            presence.session.id,
            checkedEvent(store, presence, results),
            facts.get(presence.session.id),
          ),
        );
      if (isRetentionDue(store)) applyRetention(transaction, workspace.refs);
      return { here, elsewhere: markersWithFindings(store).filter(({ id }) => id !== here.id), acks };
    });
  return () => write().finally(() => carryOut(store, steps, workspace.config));
}

export async function refreshDebt(workspace: Workspace, order?: RefreshOrder): Promise<Report> {
  return (await prepareRefresh(workspace, order))();
}

/** Before this worktree's uncommitted files are reported, looks again: a person may have committed them since. */
export async function recheckHere(workspace: Workspace): Promise<void> {
  const { store, config, worktree } = workspace;
  const isFiles = ({ check }: { check: string }): boolean => check === 'uncommitted';
  const seen = readRecord(store, 'marker', worktree.id);
  if (!seen || config.bare || ![...seen.findings, ...seen.notices].some(isFiles)) return;
  const narrowed = {
    ...config,
    problems: [],
    ignored: [],
    checks: config.checks.filter(({ name }) => name === 'uncommitted'),
  };
  const order = { presences: await currentPresences(store), finished: [], recheck: false, status: readStatus };
  const { here } = await runChecks({ ...workspace, config: narrowed }, order);
  const replaced = <T extends { check: string }>(old: T[], fresh: T[]): T[] =>
    old.some(isFiles) ? old.flatMap((item) => (isFiles(item) ? fresh.splice(0) : item)) : [...old, ...fresh];
  const findings = replaced(
    seen.findings,
    here.findings.map((finding) => stamped(store, finding, seen)),
  );
  const notices = replaced(seen.notices, here.notices);
  if (JSON.stringify([findings, notices]) === JSON.stringify([seen.findings, seen.notices])) return;
  await transact(store, (transaction) => {
    const marker = readRecord(store, 'marker', worktree.id);
    if (marker?.checkedAt === seen.checkedAt) transaction.put({ ...marker, findings, notices });
  });
}
