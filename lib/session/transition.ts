import { SECOND } from '../host/units.ts';
import type { Declaration, Session, StopMark, Turn } from '../store/schemas.ts';
import { askInstead, declareFor, type Facts, judge, STATE_OF } from './judge-declaration.ts';

// Both gates and mark-active, as pure functions.

export type GateRecord = Pick<Session, 'governed' | 'state' | 'declaration' | 'turn'>;

export type GateEvent =
  /** `echo` is a block's reason coming back as a prompt. */
  | { kind: 'prompt'; echo: boolean }
  | { kind: 'tool'; asksUser: boolean; declares: boolean }
  | { kind: 'result'; asksUser: boolean }
  /** `firedAt` is when the hook started and `now` is when it decides. */
  | ({ kind: 'stop'; firedAt: number; now: number } & Omit<StopMark, 'at'>)
  | { kind: 'interrupt' | 'error' };

export interface Step {
  record: GateRecord;
  block?: 'declare' | 'commit';
}

/** An agent that runs two hook files fires them together or one after the other. */
const DUPLICATE_WINDOW = 3 * SECOND;

export function withDeclaration<R extends GateRecord>(record: R, declaration: Declaration): R {
  // A claim that does not hold leaves the session where it was: at work.
  const holds = !declaration.flaw || declaration.proposal === 'ask';
  return { ...record, declaration, state: holds ? STATE_OF[declaration.proposal] : 'active' };
}

/** Whether a stop has nothing to check. */
export function isFinal(declaration: Declaration | undefined): boolean {
  return declaration?.proposal === 'ask' || declaration?.automatic === true;
}

export const hasBlocked = ({ declareBlocked, commitBlocked }: Turn): boolean =>
  Boolean(declareBlocked || commitBlocked);

type StopEvent = Extract<GateEvent, { kind: 'stop' }>;

/** A model may answer a block at once and in the same words, and then only its transcript shows it. */
function isSecondFiring({ firedAt, progress }: StopEvent, blocked: StopMark): boolean {
  return firedAt <= blocked.at || (progress === blocked.progress && firedAt - blocked.at < DUPLICATE_WINDOW);
}

function stop(record: GateRecord, event: StopEvent, facts?: Facts): Step | 'needs facts' {
  const { declaration, turn } = record;
  const repeated = turn.lastBlock?.fingerprint === event.fingerprint;
  if (repeated && turn.lastBlock && isSecondFiring(event, turn.lastBlock)) return { record };

  const lastBlock: StopMark = { fingerprint: event.fingerprint, progress: event.progress, at: event.now };
  // A late repeat may still be a second firing. If it ended the turn, the agent's answer to the block would be blocked.
  const allow = (next: GateRecord): Step => ({
    record: { ...next, turn: repeated ? { ...turn, lastBlock: undefined } : {} },
  });

  if (isFinal(declaration)) return allow(record);
  if (!declaration && !turn.declareBlocked) {
    return {
      record: { ...record, state: 'active', turn: { ...turn, declareBlocked: true, lastBlock } },
      block: 'declare',
    };
  }
  if (!facts) return 'needs facts';
  if (!declaration) return allow(withDeclaration(record, declareFor(facts, event.now)));

  const claim = judge(declaration, facts);
  if (!claim.flaw) return allow(withDeclaration(record, claim));
  if (turn.commitBlocked) return allow(withDeclaration(record, askInstead(claim, event.now)));
  return {
    record: { ...withDeclaration(record, claim), turn: { ...turn, commitBlocked: true, lastBlock } },
    block: 'commit',
  };
}

/** One event of the session's own agent. Facts cost git processes, so they are asked for only when they decide. */
export function step(record: GateRecord, event: GateEvent, facts?: Facts): Step | 'needs facts' {
  if (event.kind === 'stop') return record.governed ? stop(record, event, facts) : { record };

  const moved: GateRecord = { ...record, turn: { ...record.turn, lastBlock: undefined } };
  const active: GateRecord = { ...moved, state: 'active', declaration: undefined };
  switch (event.kind) {
    case 'prompt':
      // Once the turn is over, it is a person who quotes the block.
      return { record: event.echo && hasBlocked(record.turn) ? moved : { ...active, turn: {} } };
    case 'tool':
      if (event.declares) return { record: moved };
      return { record: event.asksUser && record.governed ? { ...active, state: 'asking' } : active };
    case 'result':
      // Any other result may be that of the call that declared.
      return { record: event.asksUser && !record.declaration ? active : moved };
    default: {
      if (!record.governed) return { record };
      const declared = record.declaration && !record.declaration.flaw;
      const state = event.kind === 'error' ? 'error' : 'idle';
      return {
        record: declared || isFinal(record.declaration) ? { ...record, turn: {} } : { ...record, state, turn: {} },
      };
    }
  }
}

/** Accounts for an event that the launcher skipped: a stop was allowed, and anything else came after the last block. */
export function afterSkipped<R extends GateRecord>(record: R, kind: string | undefined): R {
  if (!kind) return record;
  return { ...record, turn: kind === 'stop' ? {} : { ...record.turn, lastBlock: undefined } };
}

/** The record of a session that is over. With no facts, one that was still at work died, and a person should look. */
export function leave<R extends GateRecord>(record: R, at: number, facts?: Facts): R {
  const { governed, declaration, state } = record;
  if (declaration?.proposal === 'park') {
    return withDeclaration(record, askInstead({ ...declaration, flaw: 'no-waker', reason: 'the session ended' }, at));
  }
  if (!governed) return state === 'active' ? { ...record, state: 'idle' } : record;
  if (declaration) {
    const claim = facts ? judge(declaration, facts) : declaration;
    // A claim that held at its stop and lapsed later has not become a question.
    const stands = isFinal(claim) || (facts ? !claim.flaw : state === STATE_OF[claim.proposal]);
    return stands ? { ...record, declaration: claim } : withDeclaration(record, askInstead(claim, at));
  }
  if (facts) return withDeclaration(record, declareFor(facts, at));
  if (state !== 'active') return record;
  return withDeclaration(record, {
    proposal: 'ask',
    automatic: true,
    at,
    reason: 'the session died without declaring',
  });
}
