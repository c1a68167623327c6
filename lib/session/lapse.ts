import type { Workspace } from '../config/workspace.ts';
import { sessionLiveness } from '../evidence/presence.ts';
import { knownCommits } from '../git/known-commits.ts';
import { mapLimited } from '../host/async.ts';
import { messageOf } from '../host/errors.ts';
import { type Liveness, livenessOf } from '../host/liveness.ts';
import { listRecords, readRecord } from '../store/records.ts';
import { isReady, type Session } from '../store/schemas.ts';
import { transact } from '../store/transaction.ts';
import { apply } from './dispatch.ts';
import { followRenames } from './follow-renames.ts';
import { askInstead, conflictReason, type Flaw, withDeclaration } from './judge-declaration.ts';
import { PROBES_AT_ONCE, type Probe, probeOf } from './probe.ts';

// A declaration was true when it was made. This says whether it still is.

const LANDED: [Flaw, string] = ['landed', 'the work has landed'];

/** A branch is most often deleted because it has landed. Its commit may have been pruned since. */
async function hasLanded(probe: Probe, { branch }: Session, commit: string): Promise<boolean> {
  try {
    return (await probe.standingOn(branch, commit)).landed;
  } catch {
    return false;
  }
}

/** A reviewer may have changed the same lines before a squash. This clone cannot tell unless it fetched that change. */
function conflictOn({ refs, config }: Workspace, branch: string | undefined, conflicts: string[]): [Flaw, string] {
  const upstream = branch && config.upstreamOf(branch);
  const doubt =
    upstream && !refs.tips.has(upstream) ? ', or was merged with changes, as the remote has deleted the branch' : '';
  return ['conflict', conflictReason(conflicts) + doubt];
}

async function lapseOfReady(
  workspace: Workspace,
  probe: Probe,
  session: Session,
  commit: string,
): Promise<[Flaw, string] | undefined> {
  const { branch, worktree, declaration } = session;
  if (branch) {
    const tip = workspace.refs.tips.get(`refs/heads/${branch}`);
    if (!tip) return (await hasLanded(probe, session, commit)) ? LANDED : ['moved', 'the branch is gone'];
    if (tip !== commit) return ['moved', 'the branch has moved since it was checked'];
  }
  const repo = probe.worktree(worktree);
  if (repo === 'hidden') return ['unknown', 'the worktree is not visible'];
  const current = repo === 'removed' ? undefined : await probe.head(repo);
  if (!branch && current?.head !== commit) return ['moved', 'HEAD has moved since it was checked'];
  const { landed, conflicts } = await probe.standingOn(branch, commit, declaration);
  if (landed) return LANDED;
  if (conflicts?.length) return conflictOn(workspace, branch, conflicts);
  // A worktree that has gone on to another branch says nothing about this one.
  const isDirty = repo !== 'removed' && current?.branch === branch && (await probe.isDirty(repo, session));
  return isDirty ? ['dirty', 'the tree was dirtied after it was checked'] : undefined;
}

function withFlaw(session: Session, [flaw, reason]: [Flaw, string]): Session {
  return { ...session, declaration: session.declaration && { ...session.declaration, flaw, reason } };
}

/** The session as it stands now: a `ready` that has lapsed is flawed, and a park that nothing will wake is asking. */
export async function asItStands(
  workspace: Workspace,
  session: Session,
  liveness: Liveness,
  probe = probeOf(workspace),
): Promise<Session> {
  const { declaration } = session;
  if (declaration?.commit && isReady(session)) {
    const flaw = await lapseOfReady(workspace, probe, session, declaration.commit).catch((error): [Flaw, string] => [
      'unknown',
      messageOf(error),
    ]);
    return flaw ? withFlaw(session, flaw) : session;
  }
  if (declaration && session.state === 'parked') {
    const wakerGone = declaration.waker !== undefined && (await livenessOf(declaration.waker)) === 'gone';
    if (!wakerGone && liveness !== 'gone') return session;
    const reason = wakerGone ? 'its waker is gone' : 'its agent is gone';
    return withDeclaration(session, askInstead({ ...declaration, flaw: 'no-waker', reason }, declaration.at));
  }
  return session;
}

async function record(
  workspace: Workspace,
  probe: Probe,
  declared: Session[],
  matters: (now: Session) => boolean,
): Promise<void> {
  const { store } = workspace;
  const current = await mapLimited(declared, PROBES_AT_ONCE, async (session) =>
    asItStands(workspace, session, await sessionLiveness(session), probe),
  );
  const lapsed = current.filter((session, index) => session !== declared[index] && matters(session));
  if (lapsed.length === 0) return;
  await transact(store, (transaction) => {
    for (const { id, rev, state, declaration } of lapsed) {
      const stored = readRecord(store, 'session', id);
      if (stored && stored.rev === rev) apply(transaction, id, { kind: 'lapse', state, declaration });
    }
  });
}

/** Writes lapses into the ledger, for readers who cannot see this machine. Call it before publishing. */
export async function recordLapses(workspace: Workspace): Promise<void> {
  const probe = probeOf(workspace);
  const sessions = await followRenames(workspace, probe, listRecords(workspace.store, 'session'));
  await record(
    workspace,
    probe,
    sessions.filter((one) => isReady(one) || one.state === 'parked'),
    () => true,
  );
}

/** Notes for good which of these sessions have landed and lost their branch, while git still has their commits. */
export async function recordLandings(workspace: Workspace, probe: Probe, sessions: Session[]): Promise<void> {
  const { store, refs } = workspace;
  const gone = sessions.filter((one) => isReady(one) && one.branch && !refs.tips.has(`refs/heads/${one.branch}`));
  if (gone.length === 0 || store.readOnly) return;
  const commits = gone.flatMap(({ declaration }) => declaration?.commit ?? []);
  await probe.expect([...(await knownCommits(store, commits))], probe.against(undefined));
  await record(workspace, probe, gone, ({ declaration }) => declaration?.flaw === 'landed');
}
