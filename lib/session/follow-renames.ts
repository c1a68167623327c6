import { positionOf, type Workspace } from '../config/workspace.ts';
import { readReflog } from '../git/reflog.ts';
import { BRANCHES, localBranches } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { mapLimited, once } from '../host/async.ts';
import { memo } from '../host/memo.ts';
import { SECOND } from '../host/units.ts';
import { readRecord } from '../store/records.ts';
import { needsHuman } from '../store/retention.ts';
import type { Position, Session } from '../store/schemas.ts';
import { publicBranch } from '../store/to-note.ts';
import { transact } from '../store/transaction.ts';
import { apply } from './dispatch.ts';
import type { SessionEvent } from './events.ts';
import { PROBES_AT_ONCE, type Probe } from './probe.ts';

const RENAME = /^Branch: renamed refs\/heads\/(\S+) to refs\/heads\/(\S+)$/;

/** A branch takes its reflog along, and git notes the old name in it. That name may since have gone to another branch. */
async function wasCalled(
  { store, refs }: Workspace,
  name: string,
  { branch, head, started }: Session,
): Promise<boolean> {
  const isTaken = refs.tips.has(BRANCHES + branch);
  return (await readReflog(store, BRANCHES + name)).some(
    ({ at, commit, message }) =>
      at > started - SECOND && RENAME.exec(message)?.[1] === branch && (!isTaken || commit === head),
  );
}

/** The names that branches were given while this worktree had them. */
async function newNamesIn(repo: Repo): Promise<string[]> {
  return (await readReflog(repo, 'HEAD')).flatMap(({ message }) => RENAME.exec(message)?.[2] ?? []);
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
  const names = memo<Promise<string[]>>();
  const isWaiting = (one: Session): boolean => needsHuman(one) && !one.dropped && one.declaration?.flaw !== 'landed';
  const lost = sessions.filter(
    (one) => isWaiting(one) && one.branch && refs.tips.get(BRANCHES + one.branch) !== one.head,
  );
  const moves = new Map<string, SessionEvent>();
  await mapLimited(lost, PROBES_AT_ONCE, async (session) => {
    const repo = probe.worktree(session.worktree);
    const given = typeof repo === 'string' ? [] : await names(repo.gitDir, () => newNamesIn(repo));
    const likely = branches().filter(
      ({ name, commit }) => name !== session.branch && (commit === session.head || given.includes(name)),
    );
    for (const { name } of likely) {
      if (!(await wasCalled(workspace, name, session))) continue;
      // A session that renames its own branch goes on there.
      const isShown = sessions.some(({ id, branch }) => id === session.splitFrom && branch === name);
      moves.set(
        session.id,
        isShown ? { kind: 'rejoined' } : { kind: 'moved', position: renamedTo(workspace, session, name) },
      );
    }
  });
  if (moves.size === 0) return sessions;
  await transact(store, (transaction) => {
    for (const { id, rev } of lost) {
      const event = moves.get(id);
      if (event && readRecord(store, 'session', id)?.rev === rev) apply(transaction, id, event);
    }
  });
  return sessions.map((session) => (moves.has(session.id) && readRecord(store, 'session', session.id)) || session);
}
