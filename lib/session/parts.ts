import type { Claim, Session } from '../store/schemas.ts';
import type { Step } from './events.ts';

// A session has one row, for the branch that it is on. When it goes on to another branch, the `merge` or `done` that it
// last declared becomes a finished session of its own, a part, so that this work stays on the board until it lands.

const MAX_ID = 128;

const partId = ({ id }: Session, index: number): string => `${index + 1}-${id}`.slice(0, MAX_ID);

function claimOf(session: Session): Claim | undefined {
  const { state, declaration, branch, branchShared, head, pushedAs, worktree } = session;
  if (state !== 'awaiting' || !declaration?.ahead || declaration.proposal === 'close' || !branch) return undefined;
  return { branch, branchShared, head, pushedAs, worktree, declaration };
}

function partOf(session: Session, claim: Claim, index: number): Session {
  const { agent, by, started, openedAt, startHead, governed, secret } = session;
  return {
    ...{ kind: 'session', id: partId(session, index), partOf: session.id, agent, by, started, openedAt, startHead },
    ...{ ...claim, state: 'awaiting', phase: { name: 'settled', how: 'ended', at: claim.declaration.at } },
    ...{ governed, secret, activity: { marks: [] }, turn: {}, tags: [], spawned: [], cues: { attention: [] } },
  };
}

/** Adds to a step what follows from the session's leaving a branch that it has claimed, or claiming one again. */
export function withParts(before: Session | undefined, { session, effects }: Step): Step {
  if (!before) return { session, effects };
  const claim = claimOf(before) ?? before.claim;
  let { parts } = before;
  const more: Step['effects'] = [];
  // A new name for the same commit is the same work.
  const hasLeft = claim && claim.branch !== session.branch && claim.head !== session.head;
  if (hasLeft) {
    parts = [...new Set([...(parts ?? []), claim.branch])];
    more.push({ kind: 'split', part: partOf(before, claim, parts.indexOf(claim.branch)) });
  }
  const isNewWord = session.state === 'awaiting' && session.declaration?.at !== before.declaration?.at;
  const index = isNewWord ? (parts?.indexOf(session.branch ?? '') ?? -1) : -1;
  if (index >= 0) more.push({ kind: 'rejoin', id: partId(session, index) });
  const kept = hasLeft || session.state === 'awaiting' ? undefined : claim;
  return { session: { ...session, claim: kept, parts }, effects: [...effects, ...more] };
}
