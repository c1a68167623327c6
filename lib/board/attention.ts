import type { BoardSession } from './types.ts';

// Which sessions a person should look at, and in what order.

/** In order of urgency. Those up to `done` wait for a person. */
export const STATE_WORDS = [
  'asking',
  'died',
  'error',
  'lapsed',
  'ready',
  'done',
  'unlanded',
  'active',
  'parked',
  'idle',
  'landed',
  'closed',
] as const;

/** One word for a session's state, declaration and liveness together. */
export type StateWord = (typeof STATE_WORDS)[number];

/** Whether its agent may still be there: it has not ended, and is not known to have died. */
export function mayBeRunning({ ended, liveness }: BoardSession): boolean {
  return ended === undefined && liveness !== 'gone';
}

/** `verified` is also false where the command has not run, and only its own clone can tell the two apart. */
export const failedVerify = ({ verification, head }: BoardSession): boolean =>
  verification?.passed === false && verification.commit === head;

export function stateWordOf(session: BoardSession): StateWord {
  const { state, proposal, ready } = session;
  if (session.unlanded) return 'unlanded';
  if (state === 'asking' || state === 'error') return state;
  if (state === 'awaiting') {
    if (proposal === 'close') return 'closed';
    if (session.settled === 'landed' || session.flaw === 'landed') return 'landed';
    if (proposal === 'merge') return ready ? 'ready' : 'lapsed';
    return 'done';
  }
  if (mayBeRunning(session)) return state;
  if (state === 'parked') return 'asking';
  return state === 'active' && session.governed && session.ended === undefined ? 'died' : 'closed';
}

const urgencyOf = (session: BoardSession): number => STATE_WORDS.indexOf(stateWordOf(session));

export function wantsHuman(session: BoardSession): boolean {
  if (session.unlanded) return session.needsHuman;
  return !session.settled && urgencyOf(session) <= STATE_WORDS.indexOf('done');
}

/** Whether it is still somebody's business: it waits, runs or holds unlanded work. */
export function isCurrent(session: BoardSession): boolean {
  if (session.unlanded || wantsHuman(session)) return true;
  // This clone can see its own agent run, whatever became of its work.
  return mayBeRunning(session) && (!session.settled || (session.own && session.settled !== 'dropped'));
}

/** Sets `needsHuman`, and puts those first and other current ones next: this clone's, then by urgency, then the latest. */
export function inOrder(sessions: BoardSession[]): BoardSession[] {
  const [waiting, current, past]: [BoardSession[], BoardSession[], BoardSession[]] = [[], [], []];
  for (const session of sessions) {
    session.needsHuman = wantsHuman(session);
    (session.needsHuman ? waiting : isCurrent(session) ? current : past).push(session);
  }
  return waiting.sort(byUrgency).concat(current.sort(byUrgency), past);
}

export function byUrgency(a: BoardSession, b: BoardSession): number {
  return Number(b.own) - Number(a.own) || urgencyOf(a) - urgencyOf(b) || b.at - a.at;
}
