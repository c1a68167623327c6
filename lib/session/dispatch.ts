import { deferredSightings } from '../evidence/sightings.ts';
import { isTracing, trace } from '../host/trace.ts';
import { stopDeferring } from '../store/deferred-events.ts';
import { pathOf } from '../store/layout.ts';
import { isSharedClone } from '../store/open-store.ts';
import { readRecord, type Store } from '../store/records.ts';
import { isOpen, type Session } from '../store/schemas.ts';
import { type Transaction, transact } from '../store/transaction.ts';
import { carryOut, type Settings } from './effects.ts';
import type { SessionEvent, Step } from './events.ts';
import type { Facts } from './judge-declaration.ts';
import { rulesFor, writeRules } from './launcher-rules.ts';
import { readFacts } from './read-facts.ts';
import { transition } from './transition.ts';

// The one place where a session is written.

export const needsFacts = ({ effects }: Step): boolean => effects.some(({ kind }) => kind === 'read-facts');

/** The session with the hooks that the launcher deferred taken in, and the files that held them. */
function caughtUp(store: Store, id: string): { session?: Session; files: string[] } {
  const stored = readRecord(store, 'session', id);
  if (!stored) return { files: [] };
  const { sightings, files } = deferredSightings(store, stored);
  const replay = (session: Session, sighting: (typeof sightings)[number]): Session =>
    transition(session, { kind: 'deferred', sighting }).session;
  return { session: sightings.reduce(replay, stored), files };
}

/** What the event would do, with nothing saved. */
export function foresee(store: Store, id: string, event: SessionEvent, facts?: Facts): Step {
  return transition(caughtUp(store, id).session, event, facts);
}

const describe = (session?: Session): string =>
  session
    ? `${session.phase.name} ${session.state}${session.declaration ? ` (${session.declaration.proposal})` : ''}`
    : 'new';

function save({ store, put }: Transaction, session: Session): void {
  // Other users can read the records of a shared clone.
  put(isSharedClone(store.commonDir) ? { ...session, conversation: undefined, launch: undefined } : session);
}

/** Sends one event to a session, for a caller that holds the lock. The launcher never has rules for an older state. */
export function apply(transaction: Transaction, id: string, event: SessionEvent, facts?: Facts): Step {
  const { store } = transaction;
  const { session: before, files } = caughtUp(store, id);
  // Facts about one declaration say nothing of another that has replaced it since.
  const result = transition(before, event, facts?.about === before?.declaration?.at ? facts : undefined);
  const { session, effects } = result;
  if (isTracing)
    trace(
      `session ${id}`,
      `${describe(before)} + ${event.kind} -> ${[describe(session), ...effects.map(({ kind }) => kind)].join(', ')}`,
    );
  if (needsFacts(result)) return result;

  store.disk.remove(pathOf(store.commonDir, 'rules', id));
  save(transaction, session);
  for (const effect of effects) {
    if (effect.kind === 'split') save(transaction, effect.part);
    if (effect.kind === 'rejoin' && readRecord(store, 'session', effect.id))
      apply(transaction, effect.id, { kind: 'rejoined' });
  }
  for (const file of files) store.disk.remove(file);
  if (isOpen(session)) writeRules(store, id, session.agent, rulesFor(session));
  else stopDeferring(store, id);
  return result;
}

/** Sends one event to a session and carries out its effects. Those that are a reply to the agent are the caller's. */
export async function dispatch(store: Store, id: string, event: SessionEvent, config?: Settings): Promise<Step> {
  const send = (facts?: Facts): Promise<Step> => transact(store, (transaction) => apply(transaction, id, event, facts));
  const first = await send();
  // Git is asked outside the lock, which every session of the clone shares.
  const facts = needsFacts(first) ? await readFacts(store, first.session, first.session.declaration) : undefined;
  const step = facts ? await send(facts) : first;
  await carryOut(store, [step], config ?? facts?.found?.config);
  return step;
}
