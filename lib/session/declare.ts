import { refersTo, refOf } from '../host/liveness.ts';
import { findProcess } from '../host/processes.ts';
import { checkMessage, type Proposal } from '../ledger/records.ts';
import type { Store } from '../store/records.ts';
import type { Declaration, Session } from '../store/schemas.ts';
import { tellOnce } from '../store/told.ts';
import { updateSession } from './dispatch.ts';
import { type Claim, judge } from './judge-declaration.ts';
import { declaredText, falseClaimText, LONG_NOTE_NOTICE, SESSION_TOPICS, SHOWN_NOTE_LENGTH } from './messages.ts';
import { nudge } from './nudge.ts';
import { gatherFacts } from './read-facts.ts';
import { leave, withDeclaration } from './transition.ts';

export interface Declared {
  session: Session;
  holds: boolean;
  text: string;
}

/** Refuses what could never hold, so that nothing is recorded for it. */
export async function makeClaim(session: Session, proposal: Proposal, note?: string, pid?: number): Promise<Claim> {
  if ((proposal === 'ask' || proposal === 'park') && !note?.trim()) {
    throw new Error(
      `${proposal} needs a note: add -m "${proposal === 'ask' ? 'what you need from a human' : 'what you are waiting for'}".`,
    );
  }
  checkMessage(note ?? '');
  if (proposal !== 'park') {
    if (pid !== undefined)
      throw new Error('--pid names the job that wakes a parked session, so it goes with park alone.');
    return { proposal, note };
  }
  const refuse = (why: string): Error =>
    new Error(`park needs a live waker: ${why}. Pass the --pid of a running job, or declare ask.`);
  if (pid === undefined) {
    // An agent that lists its tasks does so at the stop, where the claim is checked again.
    if (!session.cues.task) throw refuse('no --pid was given, and this agent lists no background tasks');
    return { proposal, note };
  }
  if (!Number.isSafeInteger(pid)) throw refuse('--pid takes a whole number');
  const proc = pid > 1 && pid !== process.pid ? await findProcess(pid) : undefined;
  if (!proc) throw refuse(`no job with pid ${pid} is running`);
  if (refersTo(session.process, proc)) throw refuse(`pid ${pid} is the agent itself`);
  return { proposal, note, waker: refOf(proc) };
}

/** Records the claim, true or not, and says at once which it is. With a store that is only read, it only says. */
export async function declare(store: Store, session: Session, claim: Claim): Promise<Declared> {
  const unjudged: Declaration = { ...claim, at: Date.now() };
  const facts = await gatherFacts(store, session, unjudged, session.hasTasks ?? false);
  const declaration = judge(unjudged, facts);
  const holds = !declaration.flaw;
  const verdict = holds ? declaredText(declaration) : falseClaimText(declaration);
  if (store.mode === 'read') return { session: withDeclaration(session, declaration), holds, text: verdict };

  let saved = await updateSession(store, session.id, (current) => {
    const declared = withDeclaration(
      { ...current, ...facts.position, turn: { ...current.turn, lastBlock: undefined } },
      declaration,
    );
    return current.ended === undefined ? declared : leave(declared, Date.now());
  });
  const advice = await nudge(facts, declaration);
  if (advice) saved = await updateSession(store, session.id, (current) => ({ ...current, advice }));
  const isLong =
    [...(claim.note ?? '')].length > SHOWN_NOTE_LENGTH &&
    tellOnce(store.commonDir, SESSION_TOPICS.longNote(session.id));
  return { session: saved, holds, text: [verdict, advice, isLong && LONG_NOTE_NOTICE].filter(Boolean).join('\n') };
}
