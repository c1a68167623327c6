import { positionOf, type Workspace } from '../config/workspace.ts';
import { readReflog } from '../git/reflog.ts';
import { BRANCHES, localBranches } from '../git/refs.ts';
import { mapLimited, once } from '../host/async.ts';
import { SECOND } from '../host/units.ts';
import { readRecord } from '../store/records.ts';
import { needsHuman } from '../store/retention.ts';
import type { Position, Session } from '../store/schemas.ts';
import { publicBranch } from '../store/to-note.ts';
import { transact } from '../store/transaction.ts';
import { apply } from './dispatch.ts';
import { PROBES_AT_ONCE, type Probe } from './probe.ts';

/** A branch takes its reflog along, and git notes the old name in it. */
async function wasCalled({ store }: Workspace, name: string, { branch, started }: Session): Promise<boolean> {
  return (await readReflog(store, BRANCHES + name)).some(
    ({ at, message }) => at > started - SECOND && message.startsWith(`Branch: renamed ${BRANCHES}${branch} to `),
  );
}

function renamedTo({ refs, config }: Workspace, session: Session, branch: string): Position {
  const remote = publicBranch(session);
  const position = positionOf({ refs: { ...refs, branch, head: session.head }, config });
  // The team goes on knowing it by the name that the remote has.
  return { ...position, pushedAs: remote && !position.branchShared ? { local: branch, remote } : undefined };
}

/** The sessions, after each that waits on a branch which has been renamed has been given the new name. */
export async function followRenames(workspace: Workspace, probe: Probe, sessions: Session[]): Promise<Session[]> {
  const { store, refs } = workspace;
  const branches = once(() => localBranches(refs));
  const lost = sessions.filter(
    (one) =>
      needsHuman(one) &&
      !one.dropped &&
      one.declaration?.flaw !== 'landed' &&
      one.branch &&
      !refs.tips.has(BRANCHES + one.branch),
  );
  const moves = new Map<string, Position>();
  await mapLimited(lost, PROBES_AT_ONCE, async (session) => {
    const repo = probe.worktree(session.worktree);
    const checkedOut = typeof repo === 'string' ? undefined : (await probe.head(repo)).branch;
    for (const { name, commit } of branches())
      if ((name === checkedOut || commit === session.head) && (await wasCalled(workspace, name, session)))
        moves.set(session.id, renamedTo(workspace, session, name));
  });
  if (moves.size === 0) return sessions;
  await transact(store, (transaction) => {
    for (const { id, rev } of lost) {
      const position = moves.get(id);
      if (position && readRecord(store, 'session', id)?.rev === rev)
        apply(transaction, id, { kind: 'moved', position });
    }
  });
  return sessions.map((session) => (moves.has(session.id) && readRecord(store, 'session', session.id)) || session);
}
