import type { Workspace } from '../config/workspace.ts';
import { findBase } from '../git/base.ts';
import { groupBy } from '../host/groups.ts';
import { apply } from '../session/dispatch.ts';
import { probeOf } from '../session/probe.ts';
import { listRecords, readRecord } from '../store/records.ts';
import { closedAt, type Marker, type Position, type Session } from '../store/schemas.ts';
import { transact } from '../store/transaction.ts';

// Before a publish, each record is given the branch that it is on now, under the name that the remote has for it.

/** The tips of the remote's branches, by name. */
export type RemoteBranches = Map<string, string>;

/** The remote's branch that holds a record's work, if it has one or has had one. */
type Namer = (position: Position, session: Session) => Position['pushedAs'];

function trunksOf({ refs, config }: Workspace): (string | undefined)[] {
  try {
    const base = findBase(refs, config);
    return [base.branch, base.defaultBranch?.branch];
  } catch {
    return [];
  }
}

function namerOf(workspace: Workspace, branches: RemoteBranches): Namer {
  const trunks = trunksOf(workspace);
  const topics = [...branches.keys()].filter((name) => !trunks.includes(name));
  const byTip = groupBy(topics, (name) => branches.get(name) ?? '');
  return ({ branch: local, head = '', pushedAs }, session) => {
    const tip = branches.get(local ?? '');
    if (local && tip === head) return { local, remote: local };
    // The name stays when the branch is deleted, since that is how a teammate can tell that the work is over.
    const known = pushedAs?.local === local ? pushedAs : undefined;
    if (known && (closedAt(session) !== undefined || !trunks.includes(known.remote))) return known;
    // As after `git push origin HEAD:topic`. A commit that the session did not make says nothing about its work.
    const [only, rival] = (head !== session.startHead && byTip.get(head)) || [];
    // A branch that was merely cut from another has that one's tip too.
    if (only && !rival && !workspace.refs.tips.has(`refs/heads/${only}`)) return { local, remote: only };
    return local && tip ? { local, remote: local } : undefined;
  };
}

/** A declaration is about the commit that it was made on. Until then, a session is wherever its worktree is. */
async function positionsNow(workspace: Workspace, sessions: Session[]): Promise<Position[]> {
  const probe = probeOf(workspace);
  return Promise.all(
    sessions.map(async (session) => {
      const repo = closedAt(session) === undefined && !session.declaration?.commit && probe.worktree(session.worktree);
      const { branch, head } = typeof repo === 'object' ? await probe.head(repo) : session;
      return { branch, head, pushedAs: session.pushedAs };
    }),
  );
}

const isAt = (record: Position, { branch, head, branchShared, pushedAs }: Position): boolean =>
  record.branch === branch &&
  record.head === head &&
  Boolean(record.branchShared) === branchShared &&
  JSON.stringify(record.pushedAs) === JSON.stringify(pushedAs);

export async function nameBranches(workspace: Workspace, branches: RemoteBranches): Promise<void> {
  const { store } = workspace;
  const nameOf = namerOf(workspace, branches);
  const isShared = ({ branch = '' }: Position): boolean => branches.has(branch);

  const sessions = listRecords(store, 'session');
  const positions = await positionsNow(workspace, sessions);
  const moves = new Map<Session | Marker, Position>();
  const renamed = new Map<string, Position['pushedAs']>();
  for (const [index, session] of sessions.entries()) {
    const position = positions[index] ?? session;
    const pushedAs = nameOf(position, session);
    moves.set(session, { ...position, branchShared: isShared(position), pushedAs });
    renamed.set(session.id, pushedAs);
  }
  for (const marker of listRecords(store, 'marker')) {
    const { branch, head, session = '' } = marker;
    // Debt is on the branch of the session that left it.
    const pushedAs = renamed.get(session);
    moves.set(marker, { branch, head, branchShared: isShared(marker), pushedAs });
  }

  // A clone that fetches only some branches has no ref to show that it has pushed another.
  const tips = new Set(branches.values());
  const trueNotices = ({ head = '', notices }: Marker): Marker['notices'] =>
    notices.filter(({ check }) => check !== 'unpushed' || !tips.has(head));
  const due = [...moves].filter(
    ([record, position]) =>
      !isAt(record, position) || (record.kind === 'marker' && trueNotices(record).length < record.notices.length),
  );
  if (due.length === 0) return;
  await transact(store, (transaction) => {
    for (const [{ kind, id, branch, head }, position] of due) {
      const current = readRecord(store, kind, id);
      // One that has moved meanwhile was told a later position than this.
      if (!current || current.branch !== branch || current.head !== head) continue;
      if (current.kind === 'marker') transaction.put({ ...current, ...position, notices: trueNotices(current) });
      else apply(transaction, id, { kind: 'moved', position });
    }
  });
}
