import { workedDuring } from '../evidence/activity.ts';
import { branchesInUse } from '../git/branch.ts';
import { creationTime, readReflog } from '../git/reflog.ts';
import { localBranches } from '../git/refs.ts';
import { mapLimited } from '../host/async.ts';
import { formatAge, formatDuration, MINUTE, SECOND } from '../host/units.ts';
import { lastSeen } from '../store/deferred-events.ts';
import { listRecords } from '../store/records.ts';
import { needsHuman } from '../store/retention.ts';
import { isOpen, type Session } from '../store/schemas.ts';
import type { SweepContext } from './context.ts';
import { type Decision, FINISHED_AFTER, fateOf, isTrunk, kept, type Target } from './decide.ts';

// A loose branch is one that no worktree has.

const isLive = ({ presences }: SweepContext, { id }: Session): boolean =>
  presences.some(({ session, finished }) => session.id === id && !finished);

/** The sessions that may have made a branch: those whose record names it, and those at work in the second of its creation. */
function makersOf(context: SweepContext, sessions: Session[], branch: string, createdAt?: number): Session[] {
  // An open session's latest hooks may not be in its record yet.
  const ranThen = (session: Session): boolean =>
    createdAt !== undefined &&
    !session.unlisted &&
    (isOpen(session)
      ? session.started < createdAt + SECOND &&
        (isLive(context, session) || createdAt <= lastSeen(context.store, session) + MINUTE)
      : workedDuring(session.activity, createdAt, createdAt + SECOND));
  return sessions.filter((session) => session.branch === branch || ranThen(session));
}

/** The loose branches that sessions made, if those sessions are over and none of them is asking about it. */
export async function leftBySessions(context: SweepContext): Promise<Target[]> {
  const { repo, refs, store } = context;
  const sessions = listRecords(store, 'session');
  if (sessions.length === 0) return [];
  const inUse = await branchesInUse(repo.commonDir);
  const left = await mapLimited(localBranches(refs), 4, async ({ name: branch, commit }) => {
    if (inUse.has(branch)) return [];
    const makers = makersOf(context, sessions, branch, creationTime(await readReflog(repo, `refs/heads/${branch}`)));
    const stillWantsIt = (session: Session): boolean =>
      isLive(context, session) || (session.branch === branch && needsHuman(session) && session.state !== 'awaiting');
    return makers.length > 0 && !makers.some(stillWantsIt) ? [{ head: { branch, commit } }] : [];
  });
  return left.flat();
}

export async function decideOnBranch(context: SweepContext, target: Target): Promise<Decision> {
  const { takes, olderThan, presences, repo } = context;
  const { branch = '' } = target.head;
  const remove = (reason: string): Decision => ({ ...target, action: 'remove', reason, deletesBranch: true });
  if (isTrunk(context, branch)) return kept(target, 'it is a branch that work lands on');
  if (presences.some(({ session, finished }) => !finished && session.branch === branch))
    return kept(target, 'a session is open on it');
  if (takes === 'named') return remove(target.landing ? 'landed' : 'not landed');
  const fate = await fateOf(context, target);
  if (fate !== 'landed' && (fate !== 'empty' || takes === 'landed')) return kept(target, 'it has no work that landed');
  const [moved] = await readReflog(repo, `refs/heads/${branch}`);
  const activeAt = Math.max(moved?.at ?? 0, target.tip?.at ?? 0);
  const idle = Date.now() - activeAt;
  if (idle < (takes === 'stale' ? Math.min(FINISHED_AFTER, olderThan) : olderThan))
    return kept(target, `active ${formatAge(activeAt)}`);
  return remove(`${fate === 'landed' ? 'landed' : 'no commits of its own'}, idle for ${formatDuration(idle)}`);
}
