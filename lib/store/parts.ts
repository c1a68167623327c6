import { readRecord, type Store } from './records.ts';
import type { Claim, Session } from './schemas.ts';

// A session has one row, for the branch that it is on. A branch that it has called ready or done, and then left, gets a
// finished record of its own, a part, so that this work stays on the board until it lands. session/split.ts makes them.

const MAX_ID = 128;

/** A part is numbered by its branch's place in the session's `parts`. */
export function partId({ id, parts = [] }: Pick<Session, 'id' | 'parts'>, branch: string): string {
  return `${parts.indexOf(branch) + 1}-${id}`.slice(0, MAX_ID);
}

/** The session's last `merge` or `done` on a branch with work to land, whether it still stands or was withdrawn. */
export function claimOf(session: Session): Claim | undefined {
  const { state, declaration, branch, branchShared, head, pushedAs, worktree, claim } = session;
  const isClaim =
    state === 'awaiting' && declaration?.ahead && !declaration.automatic && declaration.proposal !== 'close';
  // A resume carries a declaration over to wherever the worktree is by then.
  return isClaim && branch && declaration.commit === head
    ? { branch, branchShared, head, pushedAs, worktree, declaration }
    : claim;
}

/** Whether a part shows this branch, perhaps by an older name, or will once the session is next saved. */
export function hasPartFor(
  store: Store,
  session: Session,
  { name, commit }: { name: string; commit: string },
): boolean {
  const parts = (session.parts ?? []).map((branch) => readRecord(store, 'session', partId(session, branch)));
  return [claimOf(session), ...parts].some((part) => part?.branch === name || part?.head === commit);
}
