import { sessionLiveness } from '../evidence/presence.ts';
import { mapLimited } from '../host/async.ts';
import { messageOf } from '../host/errors.ts';
import { type Liveness, livenessOf } from '../host/liveness.ts';
import { isReady, type OwnSession } from '../store/schemas.ts';
import type { Flaw } from '../ledger/records.ts';
import { getOwn, listOwn } from '../store/records.ts';
import { transact } from '../store/transaction.ts';
import { askInstead } from './judge-declaration.ts';
import { knownStanding } from './read-facts.ts';
import { withDeclaration } from './transition.ts';
import type { Look } from '../config/workspace.ts';
import { PROBES_AT_ONCE, type Probe, probeOf } from './probe.ts';
import { saveSession } from './dispatch.ts';

// A declaration was true when it was made. This says whether it still is.

const LANDED: [Flaw, string] = ['landed', 'the work has landed'];

async function flawInReady(
  { refs }: Look,
  probe: Probe,
  { branch, place, declaration }: OwnSession,
  commit: string,
): Promise<[Flaw, string] | undefined> {
  if (branch) {
    const tip = refs.tips.get(`refs/heads/${branch}`);
    if (tip !== commit) return ['moved', tip ? 'the branch has moved since it was checked' : 'the branch is gone'];
  }
  const repo = probe.worktree(place);
  if (repo === 'hidden') return ['unknown', 'the worktree is not visible'];
  const current = repo === 'removed' ? undefined : await probe.head(repo);
  if (!branch && current?.head !== commit) return ['moved', 'HEAD has moved since it was checked'];
  const against = probe.against(branch);
  const { landed } = knownStanding(declaration, commit, against) ?? (await probe.standing(commit, against));
  if (landed) return LANDED;
  // A worktree that has gone on to another branch says nothing about this one.
  const isDirty =
    repo !== 'removed' && current?.branch === branch && (await probe.isDirty(repo, place, declaration?.at ?? 0));
  return isDirty ? ['dirty', 'the tree was dirtied after it was checked'] : undefined;
}

function withFlaw(session: OwnSession, [flaw, reason]: [Flaw, string]): OwnSession {
  return { ...session, declaration: session.declaration && { ...session.declaration, flaw, reason } };
}

/** The session as it stands now: a `ready` that has lapsed is flawed, and a park that nothing will wake is asking. */
export async function asItStands(
  look: Look,
  session: OwnSession,
  liveness: Liveness,
  probe = probeOf(look),
): Promise<OwnSession> {
  const { declaration } = session;
  if (declaration?.commit && isReady(session)) {
    const flaw = await flawInReady(look, probe, session, declaration.commit).catch((error): [Flaw, string] => [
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

/** A branch is most often deleted because it has landed, which a reader who never had its commits cannot find out. */
async function explained({ refs }: Look, probe: Probe, session: OwnSession): Promise<OwnSession> {
  const { branch, declaration } = session;
  if (declaration?.flaw !== 'moved' || !declaration.commit || refs.tips.has(`refs/heads/${branch}`)) return session;
  try {
    return (await probe.standing(declaration.commit, probe.against(branch))).landed
      ? withFlaw(session, LANDED)
      : session;
  } catch {
    // The commit has been pruned.
    return session;
  }
}

/** Writes lapses into the ledger, for readers who cannot see this machine. Call it before publishing. */
export async function recordLapses(look: Look): Promise<void> {
  const { store } = look;
  const claims = listOwn(store, 'session').filter((session) => isReady(session) || session.state === 'parked');
  const probe = probeOf(look);
  const current = await mapLimited(claims, PROBES_AT_ONCE, async (session) =>
    explained(look, probe, await asItStands(look, session, await sessionLiveness(session), probe)),
  );
  const lapsed = current.filter((session, index) => session !== claims[index]);
  if (lapsed.length === 0) return;
  await transact(store, (transaction) => {
    for (const { id, rev, state, declaration } of lapsed) {
      const stored = getOwn(store, 'session', id);
      if (stored && stored.rev === rev) saveSession(transaction, { ...stored, state, declaration });
    }
  });
}
