import { openWorkspace, readTeamDebt, type TeamDebt, type Workspace } from '../config/workspace.ts';
import { type Briefing, briefingText } from '../debt/messages.ts';
import { survey } from '../debt/run-checks.ts';
import { currentPresences, type Presence } from '../evidence/presence.ts';
import type { Repo } from '../git/repo.ts';
import { isReadOnly } from '../host/errors.ts';
import { DAY } from '../host/units.ts';
import { type Acks, unacked } from '../ledger/acks.ts';
import { forgetWritten } from '../store/ledger-state.ts';
import { currentSessions, openStore, readRecord, unsettledMarkers, unshelve } from '../store/records.ts';
import { RETENTION } from '../store/retention.ts';
import type { Marker, Session, StampedFinding } from '../store/schemas.ts';
import { tellOnce, wasTold } from '../store/told.ts';
import { updateSession } from './dispatch.ts';
import { type Opened, type Opening, openSession } from './open.ts';
import { preview, type Report, settle } from './settle.ts';

const GREEN_FOR = 7 * DAY;

const NOTHING: Briefing = { elsewhere: [], onBranch: [], others: [] };
const OTHERS_TOPIC = 'others-debt';

export interface Started {
  session: Session;
  briefing: Briefing;
  /** Empty when there is nothing to say. */
  text: string;
}

function isGreen({ store, worktree }: Workspace, presences: Presence[], acks: Acks): boolean {
  const marker = readRecord(store, 'marker', worktree.id);
  if (!marker || marker.stale || marker.findings.length > 0 || Math.abs(Date.now() - marker.checkedAt) > GREEN_FOR)
    return false;
  if (presences.some(({ liveness }) => liveness !== 'live')) return false;
  return unsettledMarkers(store).every(({ stale, findings }) => !stale && unacked(findings, acks).length === 0);
}

/** Processes are shown to every worktree too, and two sessions should not race to clear the same thing. */
function assignmentOf({ check, since, machineWide }: StampedFinding): string[] {
  return machineWide || check === 'processes' ? [`${check} ${since}`] : [];
}

function compose({ refs }: Workspace, report: Report | undefined, team: TeamDebt, taken: Set<string>): Briefing {
  const owed = <M extends { findings: { stamp: string }[] }>(markers: M[]): M[] =>
    markers
      .map((marker) => ({ ...marker, findings: unacked(marker.findings, team.acks) }))
      .filter(({ findings }) => findings.length > 0);
  const untaken = (marker: Marker): Marker => ({
    ...marker,
    findings: marker.findings.filter((finding) => !assignmentOf(finding).some((key) => taken.has(key))),
  });
  const foreign = owed(team.markers.filter(({ at }) => Date.now() - at < RETENTION)).sort((a, b) => b.at - a.at);
  const onBranch = foreign.filter(({ branch }) => branch !== undefined && branch === refs.branch);
  return {
    here: owed(report ? [untaken(report.here)] : [])[0],
    elsewhere: owed(report?.elsewhere.map(untaken) ?? []).sort((a, b) => b.checkedAt - a.checkedAt),
    onBranch,
    others: foreign.filter(({ branch }) => branch === undefined || branch !== refs.branch),
  };
}

const episodesOf = (others: Briefing['others']): string[] =>
  others.flatMap(({ id, findings }) => findings.map(({ since }) => `${id} ${since}`));

const hasNews = ({ store }: Workspace, others: Briefing['others']): boolean =>
  others.length > 0 && !wasTold(store.commonDir, OTHERS_TOPIC, episodesOf(others));

function withoutOldNews({ store }: Workspace, briefing: Briefing): Briefing {
  return tellOnce(store.commonDir, OTHERS_TOPIC, episodesOf(briefing.others)) ? briefing : { ...briefing, others: [] };
}

function takenByOthers({ store }: Workspace, presences: Presence[], id: string): Set<string> {
  const gone = new Set(presences.filter(({ present }) => !present).map(({ session }) => session.id));
  // Read again under the lock: a session that started alongside this one may have taken some just now.
  return new Set(
    currentSessions(store).flatMap(
      (other) => (other.id !== id && other.ended === undefined && !gone.has(other.id) && other.assigned) || [],
    ),
  );
}

/**
 * Runs the suite if anything calls for it, and puts the debt to the session. Of two hooks that race here, one
 * speaks, unless it is asked `again`. `keep` holds the text back for the first prompt as well.
 */
export async function brief(
  workspace: Workspace,
  opened: Opened,
  { keep = false, again = false } = {},
): Promise<Started> {
  const { session, presences, died } = opened;
  const team = await readTeamDebt(workspace);
  const report =
    !died && isGreen(workspace, presences, team.acks)
      ? undefined
      : await settle(workspace, await survey(workspace, presences, session, died && [died]), team.acks);

  let briefing = NOTHING;
  let text = '';
  const briefed = await updateSession(workspace.store, session.id, (current) => {
    if (current.briefed && !again) return current;
    briefing = compose(workspace, report, team, report ? takenByOthers(workspace, presences, session.id) : new Set());
    // A run tells the person. What is said once, or to one session, is kept for its agent.
    const isRun = session.id === session.run;
    briefing = isRun ? { ...briefing, others: [] } : withoutOldNews(workspace, briefing);
    text = briefingText(briefing);
    const assigned = [briefing.here ?? [], briefing.elsewhere]
      .flat()
      .flatMap(({ findings }) => findings.flatMap(assignmentOf));
    return { ...current, briefed: true, pending: (keep && text) || undefined, assigned: isRun ? [] : assigned };
  });
  return { session: briefed, briefing, text };
}

/** Opens the session and briefs it. With nothing to check or tell, which is the usual case, that is one write. */
export async function begin(workspace: Workspace, opening: Opening, { keep = false } = {}): Promise<Started> {
  const [presences, team] = await Promise.all([currentPresences(workspace.store), readTeamDebt(workspace)]);
  const { onBranch, others } = compose(workspace, undefined, team, new Set());
  const briefed = isGreen(workspace, presences, team.acks) && onBranch.length === 0 && !hasNews(workspace, others);
  const opened = await openSession(workspace, presences, { ...opening, briefed });
  return briefed ? { session: opened.session, briefing: NOTHING, text: '' } : brief(workspace, opened, { keep });
}

/** With a full or read-only disk the session goes unrecorded, but the debt is still told. */
export async function startUnrecorded(repo: Repo, id?: string): Promise<string> {
  const workspace = await openWorkspace(await openStore(repo, 'read'), repo);
  const team = await readTeamDebt(workspace);
  // The failure may have come after it was saved, and it must not take its own worktree for one in use.
  const viewer = id ? readRecord(workspace.store, 'session', id) : undefined;
  const report = preview(
    workspace,
    await survey(workspace, await currentPresences(workspace.store), viewer),
    team.acks,
  );
  try {
    // What this session leaves must not hide under a green marker. Removing files takes no space.
    forgetWritten(workspace.store);
    unshelve(workspace.store, 'marker', workspace.worktree.id);
  } catch (error) {
    if (!isReadOnly(error)) throw error;
  }
  return briefingText({ ...compose(workspace, report, team, new Set()), others: [] });
}
