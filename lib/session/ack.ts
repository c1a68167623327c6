import { readTeamDebt, type Workspace } from '../config/workspace.ts';
import { quoted } from '../host/text.ts';
import { unacked } from '../ledger/acks.ts';
import { checkMessage, type FindingRecord } from '../ledger/records.ts';
import { fileClock } from '../store/layout.ts';
import { currentSessions, markersWithFindings, readRecord } from '../store/records.ts';
import { type LocalAck, worksIn } from '../store/schemas.ts';
import { transact } from '../store/transaction.ts';
import { viewerOf } from './by-hand.ts';
import { refreshDebt } from './end.ts';
import type { AgentProfile } from './event.ts';
import { MANUAL, ownEnvironment } from './find-session.ts';

export interface AckOrder {
  check: string;
  reason: string;
  duration: number;
  /** A marker's id, the start of one, or its branch. */
  marker?: string;
}

interface Candidate {
  clone: string;
  id: string;
  branch?: string;
  by?: string;
  findings: FindingRecord[];
}

/** This worktree's marker if it has the finding, else the only one on this branch, else the only one at all. */
function choose(workspace: Workspace, candidates: Candidate[], { check, marker }: AckOrder): Candidate {
  const named = candidates.filter(
    ({ id, branch }) => marker === undefined || id.startsWith(marker) || branch === marker,
  );
  const isHere = ({ clone, id }: Candidate): boolean => clone === workspace.store.clone && id === workspace.worktree.id;
  const nearest = [
    named.filter(isHere),
    named.filter(({ branch }) => branch !== undefined && branch === workspace.refs.branch),
    named,
  ];
  const [chosen, ...rivals] = nearest.find((group) => group.length > 0) ?? [];
  if (!chosen)
    throw new Error(
      `no marker${marker ? ` ${quoted(marker, 60)}` : ''} has a ${quoted(check, 60)} finding. \`git gate status\` lists the findings.`,
    );
  if (rivals.length === 0) return chosen;
  const choices = [chosen, ...rivals]
    .slice(0, 10)
    .map(
      ({ id, by = 'unknown', branch }) =>
        `  --marker ${id}  ${quoted(by, 40)}${branch ? ` on ${quoted(branch, 60)}` : ''}`,
    );
  throw new Error([`several markers have a ${quoted(check, 60)} finding. Name one:`, ...choices].join('\n'));
}

/** Accepts one marker's finding as it stands now. */
export async function acknowledge(workspace: Workspace, order: AckOrder, profiles: AgentProfile[]): Promise<LocalAck> {
  const { store } = workspace;
  if (!order.reason.trim()) throw new Error('an ack needs a reason for the team: add -m "WHY".');
  checkMessage(order.reason);
  const viewer = await viewerOf(workspace);
  // What is accepted is what is there now, and not what the last session saw.
  if (!workspace.config.bare) await refreshDebt(workspace, viewer);
  const team = await readTeamDebt(workspace);

  const own = markersWithFindings(store).map((marker) => ({ ...marker, clone: store.clone }));
  const candidates = [...own, ...team.markers]
    .map(
      (marker): Candidate => ({
        ...marker,
        findings: marker.findings.filter(({ check }) => check === order.check.toLowerCase()),
      }),
    )
    .filter(({ findings }) => findings.length > 0);
  const owing = candidates.filter(({ findings }) => unacked(findings, team.acks).length > 0);
  const { clone, id, findings } = choose(
    workspace,
    owing.length > 0 && !order.marker && !candidates.some(({ id }) => id === workspace.worktree.id)
      ? owing
      : candidates,
    order,
  );
  const [{ stamp, check, count }] = findings as [FindingRecord];

  const environment = ownEnvironment();
  const marked = profiles.find(
    ({ sessionVariable = '', hint = '' }) => process.env[sessionVariable] || environment.includes(hint),
  );
  const agent = viewer && viewer.agent !== MANUAL ? viewer.agent : marked?.name;
  const until = Math.round(Date.now() + order.duration);
  const ack: LocalAck = {
    kind: 'ack',
    id: stamp,
    marker: { clone, id },
    check,
    count,
    until,
    reason: order.reason,
    by: workspace.config.user,
    agent,
  };
  await transact(store, (transaction) => {
    transaction.put(ack);
    // An acked marker is green, so what a person changes from now on is their own.
    const marker = clone === store.clone ? readRecord(store, 'marker', id) : undefined;
    const isGreen = marker && unacked(marker.findings, team.acks).every((finding) => finding.stamp === stamp);
    if (isGreen && !currentSessions(store).some((open) => worksIn(open, id) && open.ended === undefined))
      transaction.put({ ...marker, quietSince: marker.quietSince ?? fileClock(store.commonDir) });
  });
  return ack;
}
