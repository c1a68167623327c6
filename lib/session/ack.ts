import { mayPublish } from '../config/may-publish.ts';
import { readTeamDebt, type Workspace } from '../config/workspace.ts';
import { quoted } from '../host/text.ts';
import { unacked } from '../ledger/acks.ts';
import { checkMessage, type FindingRecord } from '../ledger/records.ts';
import { currentSessions, markersWithFindings } from '../store/records.ts';
import { isOpen, type LocalAck, type StampedFinding } from '../store/schemas.ts';
import { transact } from '../store/transaction.ts';
import { viewerOf } from './by-hand.ts';
import { MANUAL, ownEnvironment } from './find-session.ts';
import type { AgentProfile } from './hook.ts';
import { refreshDebt } from './refresh.ts';
import { startPublisher } from './workers.ts';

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
  findings: (FindingRecord & Pick<StampedFinding, 'keys'>)[];
}

/** This worktree's marker if it has the finding, else the only one on this branch, else the only one at all. */
function choose(
  workspace: Workspace,
  candidates: Candidate[],
  { check, marker }: AckOrder,
  known: string[],
): Candidate {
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
      `the ${quoted(check, 60)} check has found nothing${marker ? ` in ${quoted(marker, 60)}` : ''} to accept.${known.length > 0 ? ` These have: ${known.join(', ')}.` : ''}`,
    );
  if (rivals.length === 0) return chosen;
  const choices = [chosen, ...rivals]
    .slice(0, 10)
    .map(
      ({ id, by = 'unknown', branch }) =>
        `  --marker ${id}  ${quoted(by, 40)}${branch ? ` on ${quoted(branch, 60)}` : ''}`,
    );
  throw new Error(
    [`the ${quoted(check, 60)} check has found something in several worktrees. Add one of these:`, ...choices].join(
      '\n',
    ),
  );
}

/** Accepts one marker's finding as it stands now. */
export async function acknowledge(workspace: Workspace, order: AckOrder, profiles: AgentProfile[]): Promise<LocalAck> {
  const { store } = workspace;
  if (!order.reason.trim()) throw new Error('an ack needs a reason for the team: add -m "WHY".');
  checkMessage(order.reason);
  const viewer = await viewerOf(workspace);
  // What is accepted is what is there now, and not what the last session saw.
  // What a session that is open here has changed can be accepted too, from any terminal.
  const open = currentSessions(store).find(
    (session) => isOpen(session) && session.worktree.id === workspace.worktree.id && !session.unlisted,
  );
  if (!workspace.config.bare) await refreshDebt(workspace, { viewer: viewer ?? open });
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
    [
      ...new Set([...own, ...team.markers].flatMap(({ findings }) => findings.map(({ check }) => quoted(check, 60)))),
    ].slice(0, 10),
  );
  const [{ stamp, check, count, keys }] = findings as [Candidate['findings'][number]];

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
    keys: check === 'processes' ? keys : undefined,
    until,
    reason: order.reason,
    by: workspace.config.user,
    agent,
  };
  await transact(store, (transaction) => transaction.put(ack));
  if (workspace.config.publish === 'always' && mayPublish(workspace.config))
    startPublisher(store.commonDir, workspace.repo);
  return ack;
}
