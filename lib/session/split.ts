import { claimOf, partId } from '../store/parts.ts';
import { type Claim, closedAt, type Session } from '../store/schemas.ts';
import type { Effect, Step } from './events.ts';
import { holds } from './judge-declaration.ts';

function partFor(session: Session, claim: Claim, at: number): Session {
  const { id, agent, by, started, openedAt, startHead, governed, secret, run, conversation, verification } = session;
  return {
    ...{ kind: 'session', id: partId(session, claim.branch), splitFrom: id, agent, by, started, openedAt, startHead },
    ...{ ...claim, state: claim.declaration ? 'awaiting' : 'idle', phase: { name: 'settled', how: 'ended', at } },
    ...{ governed, secret, run, activity: { marks: [] }, turn: {}, tags: [], spawned: [], cues: { attention: [] } },
    conversation: conversation && { prompt: conversation.prompt, transcript: conversation.transcript },
    verification: verification?.commit === claim.head ? verification : undefined,
  };
}

/**
 * The part of the transition that keeps a row for each branch that a session has claimed:
 * 1. A claim is remembered when a prompt or a tool call withdraws it.
 * 2. Any later declaration on that branch takes it back. The branch is still remembered, as unlanded work.
 * 3. When the session has other work on another branch, what is remembered is split off as a part.
 * 4. When it declares on a part's branch again, its own row shows that branch, and the part gives way.
 */
export function withSplits(before: Session | undefined, step: Step): Step {
  const { session, effects } = step;
  if (!before || (closedAt(before) !== undefined && closedAt(session) !== undefined)) return step;
  let [claim, parts] = [claimOf(before), before.parts];
  if (!claim && !parts) return step;
  const more: Effect[] = [];
  const { branch = '', head } = session;
  const hasDeclared = holds(session) && session.declaration?.at !== before.declaration?.at;

  if (claim && claim.branch !== branch && claim.head !== head) {
    parts = [...new Set([...(parts ?? []), claim.branch])];
    const at = claim.declaration?.at ?? before.at ?? before.started;
    more.push({ kind: 'split', part: partFor({ ...before, parts }, claim, at) });
    claim = undefined;
  } else if (hasDeclared) claim &&= { ...claim, declaration: undefined };

  if (hasDeclared && parts?.includes(branch)) {
    more.push({ kind: 'rejoin', id: partId({ ...session, parts }, branch) });
    const { branchShared, pushedAs, worktree } = session;
    claim = { branch, branchShared, head, pushedAs, worktree };
  }
  // While a claim stands, the session's own fields have it.
  const stands = claimOf({ ...session, claim: undefined }) !== undefined;
  return { session: { ...session, claim: stands ? undefined : claim, parts }, effects: [...effects, ...more] };
}
