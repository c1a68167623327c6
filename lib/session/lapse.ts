import { sessionLiveness } from '../checks/presence.ts';
import { baseTips, findBase } from '../git/base.ts';
import { standing } from '../git/landed.ts';
import { readRefs } from '../git/refs.ts';
import { mapLimited } from '../host/async.ts';
import { messageOf } from '../host/errors.ts';
import { type Liveness, livenessOf } from '../host/liveness.ts';
import { locate } from '../ledger/identity.ts';
import { isReady, type OwnSession } from '../ledger/own.ts';
import type { Flaw } from '../ledger/records.ts';
import { getOwn, listOwn } from '../ledger/store.ts';
import { transact } from '../ledger/transaction.ts';
import { askInstead } from './claims.ts';
import { dirtyPaths, knownStanding } from './facts.ts';
import { withDeclaration } from './gates.ts';
import type { Look } from './look.ts';
import { saveSession } from './save.ts';

// A declaration was true when it was made. This says whether it still is.

async function flawInReady(
  { store, refs, config }: Look,
  session: OwnSession,
  commit: string,
): Promise<[Flaw, string] | undefined> {
  const { branch, place, declaration } = session;
  if (branch && refs.tips.get(`refs/heads/${branch}`) !== commit)
    return ['moved', 'the branch has moved since it was checked'];
  const repo = locate(store.commonDir, place);
  if (repo === 'hidden') return ['unknown', 'the worktree is not visible'];
  const current = repo === 'removed' ? undefined : await readRefs(repo);
  if (!branch && current?.head !== commit) return ['moved', 'HEAD has moved since it was checked'];
  // A worktree that has gone on to another branch says nothing about this one.
  if (repo !== 'removed' && current?.branch === branch && (await dirtyPaths(store, repo, place)).length > 0) {
    return ['dirty', 'the tree was dirtied after it was checked'];
  }
  const against = baseTips(findBase(refs, config.remote, config.base), branch);
  const { landed } = knownStanding(declaration, commit, against) ?? (await standing(store, commit, against));
  return landed ? ['landed', 'the work has landed'] : undefined;
}

/** The session as it stands now: a `ready` that has lapsed is flawed, and a park that nothing will wake is asking. */
export async function asItStands(look: Look, session: OwnSession, liveness: Liveness): Promise<OwnSession> {
  const { declaration } = session;
  if (declaration?.commit && isReady(session)) {
    const [flaw, reason] =
      (await flawInReady(look, session, declaration.commit).catch((error): [Flaw, string] => [
        'unknown',
        messageOf(error),
      ])) ?? [];
    return flaw ? { ...session, declaration: { ...declaration, flaw, reason } } : session;
  }
  if (declaration && session.state === 'parked') {
    const wakerGone = declaration.waker !== undefined && (await livenessOf(declaration.waker)) === 'gone';
    if (!wakerGone && liveness !== 'gone') return session;
    const reason = wakerGone ? 'its waker is gone' : 'its agent is gone';
    return withDeclaration(session, askInstead({ ...declaration, flaw: 'no-waker', reason }, declaration.at));
  }
  return session;
}

/** Writes lapses into the ledger, for readers who cannot see this machine. Call it before publishing. */
export async function recordLapses(look: Look): Promise<void> {
  const { store } = look;
  const claims = listOwn(store, 'session').filter((session) => isReady(session) || session.state === 'parked');
  const current = await mapLimited(claims, 4, async (session) =>
    asItStands(look, session, await sessionLiveness(session)),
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
