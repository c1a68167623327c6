import { SECOND } from '../host/units.ts';
import type { Session, Turn } from '../store/schemas.ts';
import type { Step, TurnEvent } from './events.ts';
import { askInstead, declareFor, type Facts, isFinal, judge, withDeclaration } from './judge-declaration.ts';

type Stop = Extract<TurnEvent, { kind: 'stop' }>;

/** An agent that runs two hook files fires them together, or one just after the other. */
const DUPLICATE_WINDOW = 3 * SECOND;

/** A model may answer a block at once and in the same words, and then only its transcript shows it. */
function isSecondFiring({ firedAt, progress }: Stop, blocked: NonNullable<Turn['lastBlock']>): boolean {
  return firedAt <= blocked.at || (progress === blocked.progress && firedAt - blocked.at < DUPLICATE_WINDOW);
}

/**
 * The part of the transition that answers a governed session's stop. Each of two gates blocks once a turn:
 * 1. With no declaration, the stop is blocked. The next time, the gate declares for the agent.
 * 2. With a declaration that does not hold, the stop is blocked. The next time, the session is `asking`.
 */
export function gateStop(session: Session, stop: Stop, facts: Facts | undefined): Step {
  const { declaration, turn, advice, activity } = session;
  const { fingerprint, progress, at } = stop;
  const repeated = turn.lastBlock?.fingerprint === fingerprint;
  // The turn goes on after a block, though no prompt says so.
  const goingOn = { ...activity, inTurn: true };
  if (repeated && turn.lastBlock && isSecondFiring(stop, turn.lastBlock))
    return { session: { ...session, activity: goingOn }, effects: [] };

  const allow = (next: Session): Step => ({
    // A late repeat may still be a second firing. If it ended the turn, the answer to the block would be blocked too.
    session: { ...next, advice: undefined, turn: repeated ? { ...turn, lastBlock: undefined } : {} },
    effects: advice ? [{ kind: 'say', notice: advice }] : [],
  });
  const block = (next: Session, spent: Turn): Step => ({
    session: {
      ...next,
      taught: true,
      activity: goingOn,
      turn: { ...turn, ...spent, lastBlock: { fingerprint, progress, at } },
    },
    effects: [{ kind: 'block', refused: next.declaration, teach: !session.taught }],
  });

  if (isFinal(declaration)) return allow(session);
  if (!declaration && !turn.declareBlocked) return block({ ...session, state: 'active' }, { declareBlocked: true });
  if (!facts) return { session, effects: [{ kind: 'read-facts' }] };
  const current = { ...session, ...facts.position };
  if (!declaration) return allow(withDeclaration(current, declareFor(facts, at)));

  const judged = judge(declaration, facts);
  if (!judged.flaw) return allow(withDeclaration(current, judged));
  if (turn.commitBlocked) return allow(withDeclaration(current, askInstead(judged, at)));
  return block(withDeclaration(current, judged), { commitBlocked: true });
}
