import type { Workspace } from '../config/workspace.ts';
import { sessionLiveness } from '../evidence/presence.ts';
import { splitTips } from '../git/base.ts';
import { hasOwnCommit } from '../git/cut.ts';
import { hasCommittedSince } from '../git/reflog.ts';
import { remoteTip } from '../git/refs.ts';
import { isVisible, linkedWorktrees, topOf } from '../git/repo.ts';
import { mapLimited } from '../host/async.ts';
import { groupBy } from '../host/groups.ts';
import { DAY } from '../host/units.ts';
import type { Acks } from '../ledger/acks.ts';
import type { AckRecord, MarkerRecord, SessionRecord } from '../ledger/records.ts';
import { MANUAL } from '../session/find-session.ts';
import { followRenames } from '../session/follow-renames.ts';
import { asItStands, recordLandings } from '../session/lapse.ts';
import { PROBES_AT_ONCE, type Probe } from '../session/probe.ts';
import { needsHuman } from '../store/retention.ts';
import { closedAt, type Marker, type Session, type Worktree } from '../store/schemas.ts';
import { toNote } from '../store/to-note.ts';
import { isCurrent, mayBeRunning } from './attention.ts';
import { settleDismissed } from './dismissals.ts';
import { boardMarker } from './marker.ts';
import { lastHeard } from './sections.ts';
import { sessionRow } from './session-row.ts';
import { byWorktree, settleSuperseded } from './superseded.ts';
import type { BoardMarker, BoardSession } from './types.ts';

// This clone's records, in full and held against the repository as it is now.

/** A session as it is stored, and as the board has it. A teammate may have dismissed it. */
type Pair = { stored: Session; row: BoardSession; isDismissed?: boolean };

function whereIs(
  workspace: Workspace,
  probe: Probe,
  worktree: Worktree,
): Pick<BoardMarker, 'own' | 'here' | 'path' | 'linked' | 'removed'> {
  const repo = probe.worktree(worktree);
  return {
    own: true,
    here: worktree.id === workspace.worktree.id,
    path: typeof repo === 'string' ? worktree.root : repo.root,
    linked: worktree.name !== undefined,
    removed: repo === 'removed' || undefined,
  };
}

export function localMarkers(workspace: Workspace, probe: Probe, markers: Marker[], acks: Acks): BoardMarker[] {
  return markers.map((marker) => {
    const record = toNote(marker, workspace.store.clone, true) as MarkerRecord;
    const findings = record.findings.map((finding, index) => ({
      ...finding,
      ...marker.findings[index],
      keys: undefined,
      maxBytes: undefined,
    }));
    return boardMarker({ ...record, branch: marker.branch, findings, notices: marker.notices }, acks, {
      ...whereIs(workspace, probe, marker.worktree),
      stale: marker.stale,
    });
  });
}

async function localSession(workspace: Workspace, probe: Probe, stored: Session): Promise<Pair> {
  const liveness = await sessionLiveness(stored);
  const session = await asItStands(workspace, stored, liveness, probe);
  const { declaration, failure, conversation, verification, startHead } = session;
  const record = toNote(session, workspace.store.clone, true) as SessionRecord;
  record.verified ??= verification?.passed;
  record.dropped = session.dropped;
  // In its own clone a branch goes by its local name, and may have been pushed since the record was written.
  record.branch = session.branch;
  record.unpushed =
    (record.unpushed && !remoteTip(workspace.refs, workspace.config.remote, session.branch ?? '')) || undefined;
  const row = Object.assign(sessionRow(record, liveness), whereIs(workspace, probe, stored.worktree), {
    reason: declaration?.reason,
    declaredAt: declaration?.at,
    conflicts: declaration?.flaw === 'conflict' || undefined,
    failure,
    conversation,
    verification,
    startHead,
    resumable: session.agent !== MANUAL && (session.splitFrom ?? session.id) !== session.run,
    splitFrom: session.splitFrom,
  });
  return { stored, row };
}

/** Brings the row's branch, ahead and behind up to date, and settles it if its work has landed or is gone. */
async function measure(
  { refs, store }: Workspace,
  probe: Probe,
  base: string | null,
  { stored, row }: Pair,
): Promise<void> {
  const repo = probe.worktree(stored.worktree);
  const running = mayBeRunning(row);
  const awaiting = row.state === 'awaiting';
  const now = typeof repo === 'string' ? undefined : await probe.head(repo);
  row.checkedOut = now?.branch;
  // A claim is about the branch that it was made on. Any other session is wherever its worktree is.
  if (running && !awaiting) Object.assign(row, now);
  const commit = row.branch ? refs.tips.get(`refs/heads/${row.branch}`) : row.head;
  if (!running && (awaiting ? !commit || (row.removed && !row.branch) : row.removed)) row.settled = 'removed';
  // Work that was done and not claimed ready has most often lost its branch by landing, too.
  if (row.settled && awaiting && row.ahead && row.head && Date.now() - lastHeard(row) < DAY)
    if ((await probe.standingOn(row.branch, row.head)).landed) row.settled = 'landed';
  if (!commit || row.settled) return;

  const against = probe.against(row.branch);
  // A session that committed nothing, or only on the base branch, has no work whose landing would answer it.
  const hasWork =
    awaiting ||
    (commit !== stored.startHead &&
      row.branch !== base &&
      !running &&
      (await hasCommittedSince(typeof repo === 'string' ? store : repo, row.branch, stored.startHead)));
  const { ahead, behind, landed } = hasWork
    ? await probe.standingOn(row.branch, commit, stored.declaration)
    : { ...(await probe.distance(commit, against)), landed: false };
  Object.assign(row, { ahead, behind, measured: true });
  if (!landed) return;
  // A branch that was reset, or made anew under the same name, has landed without the session's work.
  const own = !running && row.head !== commit ? row.head : undefined;
  const isLeftOut =
    own && (await probe.distance(own, [commit])).ahead > 0 && !(await probe.standing(own, against)).landed;
  row.settled = isLeftOut ? 'removed' : 'landed';
}

/**
 * Keeps one branch's last session on the board, if sessions committed there, the commits have not landed, and no other
 * row shows them. That happens when a question is answered by hand, or a finished conversation is resumed.
 */
async function keepUnlanded(
  { repo, config }: Workspace,
  probe: Probe,
  branch: string,
  tip: string,
  pairs: Pair[],
): Promise<void> {
  const hasCommitted = ({ row }: Pair): boolean =>
    Boolean(row.ahead) || (row.ended === undefined ? tip : row.head) !== row.startHead;
  const { row, isDismissed } = pairs.reduce((a, b) => (b.row.started > a.row.started ? b : a));
  const isDropped = row.dropped !== undefined || isDismissed;
  if (isDropped || pairs.some((pair) => isCurrent(pair.row)) || !pairs.some(hasCommitted)) return;
  const { ahead, behind, landed } = await probe.standingOn(branch, tip);
  if (landed || ahead === 0) return;
  const cut = config.cuts.get(branch);
  if (cut && !(await hasOwnCommit(repo, tip, cut, splitTips(probe.against(branch)).onBase))) return;
  // A person who chats with an agent on their own branch knows of its commits. A resume by hand ends the governing.
  const isHandedOver = pairs.some(({ stored }) => stored.governed || stored.openedAt > stored.started);
  Object.assign(row, { unlanded: true, needsHuman: isHandedOver, settled: undefined, ahead, behind, measured: true });
}

/** The worktree that has the base checked out, where `git merge` lands a branch. */
async function basePathOf({ repo, config }: Workspace, probe: Probe, base: string): Promise<string | undefined> {
  for (const worktree of [repo, topOf(repo.commonDir), ...linkedWorktrees(repo.commonDir)]) {
    const isBare = worktree.root === worktree.commonDir || (config.bare && worktree.root === repo.root);
    if (!isBare && (await probe.head(worktree).catch(() => undefined))?.branch === base && isVisible(worktree))
      return worktree.root;
  }
  return undefined;
}

export async function localSessions(
  workspace: Workspace,
  probe: Probe,
  records: Session[],
  base: string | null,
  acks: AckRecord[],
): Promise<BoardSession[]> {
  const stored = await followRenames(workspace, probe, records).catch(() => records);
  const tipOf = (branch?: string): string | undefined => workspace.refs.tips.get(`refs/heads/${branch}`);
  const tips = stored
    .filter((session) => closedAt(session) === undefined || needsHuman(session) || session.head !== session.startHead)
    .flatMap(({ branch }) => tipOf(branch) ?? []);
  if (base) await probe.expect(tips, probe.against(undefined));
  // The board is right without that, as on a full disk.
  if (base) await recordLandings(workspace, probe, stored).catch(() => {});
  const pairs = await mapLimited(stored, PROBES_AT_ONCE, (session) => localSession(workspace, probe, session));
  const rows = pairs.map(({ row }) => row);

  const hasWorkToReview = ({ state, ready, branch }: BoardSession): boolean =>
    state === 'awaiting' && (ready || (branch !== base && tipOf(branch) !== undefined));
  for (const group of byWorktree(rows)) settleSuperseded(group, hasWorkToReview);
  const dismissed = new Set(settleDismissed(rows, acks));
  for (const pair of pairs) pair.isDismissed = dismissed.has(pair.row);
  // With no base, or a pruned commit, a row keeps what was counted at the declaration and stays on the board.
  const current = pairs.filter(({ row }) => isCurrent(row));
  await mapLimited(current, PROBES_AT_ONCE, (pair) => measure(workspace, probe, base, pair).catch(() => {}));
  if (!base) return rows;

  const branches = [...groupBy(pairs, ({ row }) => row.branch ?? base)].filter(([branch]) => branch !== base);
  await mapLimited(branches, PROBES_AT_ONCE, async ([branch, group]) => {
    const tip = tipOf(branch);
    if (tip) await keepUnlanded(workspace, probe, branch, tip, group).catch(() => {});
  });
  return rows;
}

/** Tells each row that has something to merge where to do that. */
export async function addBasePath(
  workspace: Workspace,
  probe: Probe,
  rows: BoardSession[],
  base: string,
): Promise<void> {
  const mergeable = rows.filter((row) => row.ahead && row.branch && row.branch !== base && isCurrent(row));
  const basePath = mergeable.length > 0 ? await basePathOf(workspace, probe, base) : undefined;
  for (const row of mergeable) {
    row.basePath = basePath;
    // Git would take the tag.
    if (workspace.refs.tips.has(`refs/tags/${row.branch}`)) row.mergeRef = `refs/heads/${row.branch}`;
  }
}
