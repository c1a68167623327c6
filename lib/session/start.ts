import { currentPresences, type Presence } from '../evidence/presence.ts';
import type { Repo } from '../git/repo.ts';
import { isReadOnly } from '../host/errors.ts';
import { tellOnce, wasTold } from '../store/told.ts';
import { DAY } from '../host/units.ts';
import { type Acks, unacked } from '../ledger/acks.ts';
import type { OwnFinding, OwnMarker, OwnSession } from '../store/schemas.ts';
import { RETENTION } from '../store/retention.ts';
import { currentSessions, getOwn, openStore, unsettledMarkers, unshelve } from '../store/records.ts';
import { forgetWritten } from '../store/ledger-state.ts';
import { type Briefing, briefingText } from '../debt/messages.ts';
import { type Look, lookAt, readTeamDebt, type TeamDebt } from '../config/workspace.ts';
import { type Opened, type Opening, openSession } from './open.ts';
import { updateSession } from './dispatch.ts';
import { preview, type Report, settle } from './settle.ts';
import { survey } from '../debt/run-checks.ts';

const GREEN_FOR = 7 * DAY;

const NOTHING: Briefing = { elsewhere: [], onBranch: [], others: [] };
const OTHERS_TOPIC = 'others-debt';

export interface Started {
  session: OwnSession;
  briefing: Briefing;
  /** Empty when there is nothing to say. */
  text: string;
}

function isGreen({ store, place }: Look, presences: Presence[], acks: Acks): boolean {
  const marker = getOwn(store, 'marker', place.id);
  if (!marker || marker.stale || marker.findings.length > 0 || Math.abs(Date.now() - marker.checkedAt) > GREEN_FOR)
    return false;
  if (presences.some(({ liveness }) => liveness !== 'live')) return false;
  return unsettledMarkers(store).every(({ stale, findings }) => !stale && unacked(findings, acks).length === 0);
}

/** Processes are shown to every worktree too, and two sessions should not race to clear the same thing. */
function assignmentOf({ check, since, machineWide }: OwnFinding): string[] {
  return machineWide || check === 'processes' ? [`${check} ${since}`] : [];
}

function compose({ refs }: Look, report: Report | undefined, team: TeamDebt, taken: Set<string>): Briefing {
  const owed = <M extends { findings: { stamp: string }[] }>(markers: M[]): M[] =>
    markers
      .map((marker) => ({ ...marker, findings: unacked(marker.findings, team.acks) }))
      .filter(({ findings }) => findings.length > 0);
  const untaken = (marker: OwnMarker): OwnMarker => ({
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

const hasNews = ({ store }: Look, others: Briefing['others']): boolean =>
  others.length > 0 && !wasTold(store.commonDir, OTHERS_TOPIC, episodesOf(others));

function withoutOldNews({ store }: Look, briefing: Briefing): Briefing {
  return tellOnce(store.commonDir, OTHERS_TOPIC, episodesOf(briefing.others)) ? briefing : { ...briefing, others: [] };
}

function takenByOthers({ store }: Look, presences: Presence[], id: string): Set<string> {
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
export async function brief(look: Look, opened: Opened, { keep = false, again = false } = {}): Promise<Started> {
  const { session, presences, died } = opened;
  const team = await readTeamDebt(look);
  const report =
    !died && isGreen(look, presences, team.acks)
      ? undefined
      : await settle(look, await survey(look, presences, session, died && [died]), team.acks);

  let briefing = NOTHING;
  let text = '';
  const briefed = await updateSession(look.store, session.id, (current) => {
    if (current.briefed && !again) return current;
    briefing = compose(look, report, team, report ? takenByOthers(look, presences, session.id) : new Set());
    // A run tells the person. What is said once, or to one session, is kept for its agent.
    const isRun = session.id === session.run;
    briefing = isRun ? { ...briefing, others: [] } : withoutOldNews(look, briefing);
    text = briefingText(briefing);
    const assigned = [briefing.here ?? [], briefing.elsewhere]
      .flat()
      .flatMap(({ findings }) => findings.flatMap(assignmentOf));
    return { ...current, briefed: true, pending: (keep && text) || undefined, assigned: isRun ? [] : assigned };
  });
  return { session: briefed, briefing, text };
}

/** Opens the session and briefs it. With nothing to check or tell, which is the usual case, that is one write. */
export async function begin(look: Look, opening: Opening, { keep = false } = {}): Promise<Started> {
  const [presences, team] = await Promise.all([currentPresences(look.store), readTeamDebt(look)]);
  const { onBranch, others } = compose(look, undefined, team, new Set());
  const briefed = isGreen(look, presences, team.acks) && onBranch.length === 0 && !hasNews(look, others);
  const opened = await openSession(look, presences, { ...opening, briefed });
  return briefed ? { session: opened.session, briefing: NOTHING, text: '' } : brief(look, opened, { keep });
}

/** With a full or read-only disk the session goes unrecorded, but the debt is still told. */
export async function startUnrecorded(repo: Repo, id?: string): Promise<string> {
  const look = await lookAt(await openStore(repo, 'read'), repo);
  const team = await readTeamDebt(look);
  // The failure may have come after it was saved, and it must not take its own worktree for one in use.
  const viewer = id ? getOwn(look.store, 'session', id) : undefined;
  const report = preview(look, await survey(look, await currentPresences(look.store), viewer), team.acks);
  try {
    // What this session leaves must not hide under a green marker. Removing files takes no space.
    forgetWritten(look.store);
    unshelve(look.store, 'marker', look.place.id);
  } catch (error) {
    if (!isReadOnly(error)) throw error;
  }
  return briefingText({ ...compose(look, report, team, new Set()), others: [] });
}
