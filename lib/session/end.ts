import { currentPresences } from '../evidence/presence.ts';
import { isLocal, livenessOf } from '../host/liveness.ts';
import { startWorker } from '../host/self.ts';
import type { OwnSession } from '../store/schemas.ts';
import { currentSessions, getOwn, type Store } from '../store/records.ts';
import { transact } from '../store/transaction.ts';
import { gatherFacts } from './read-facts.ts';
import { leave } from './transition.ts';
import { type Look, readTeamDebt } from '../config/workspace.ts';
import { serversOf } from './open.ts';
import { saveSession, updateSession } from './dispatch.ts';
import { preview, type Report, settle } from './settle.ts';
import { type Survey, survey } from '../debt/run-checks.ts';

/** From here on the session counts as over, so the next start finishes the job if this process is killed. */
export async function markEnding(store: Store, session: OwnSession): Promise<void> {
  const { process: agent, daemon } = session;
  const servers =
    agent && !daemon && isLocal(agent) && (await livenessOf(agent)) === 'live' ? await serversOf(agent) : [];
  await updateSession(store, session.id, (current) => {
    const known = new Set(current.spawned.map(({ pid }) => pid));
    return { ...current, ending: true, spawned: [...current.spawned, ...servers.filter(({ pid }) => !known.has(pid))] };
  });
}

/** Declares for a governed session that leaves undeclared. An agent with no hooks has its claim checked here too. */
export async function judgeLeaving(store: Store, session: OwnSession, interrupted = false): Promise<void> {
  const hasStops = session.id !== session.run;
  if (!session.governed || (session.declaration && hasStops) || session.state === 'error') return;
  const facts = await gatherFacts(store, session, session.declaration, false);
  const { work } = facts;
  // Somebody opened the agent and quit, or interrupted it before it did anything: nothing to answer or review.
  const untouched =
    (hasStops || (interrupted && !session.declaration)) &&
    typeof work !== 'string' &&
    work.dirty.length === 0 &&
    work.commit === session.startHead;
  await updateSession(store, session.id, (current) => ({
    ...(untouched ? { ...current, state: 'idle' } : leave(current, Date.now(), facts)),
    ...facts.position,
  }));
}

/** At `/clear` the successor adopts the processes and runs the suite, so this only closes the record. */
export function handOver(store: Store, id: string): Promise<void> {
  return transact(store, (transaction) => {
    const session = getOwn(store, 'session', id);
    if (!session) return;
    const state = session.state === 'active' ? 'idle' : session.state;
    saveSession(transaction, { ...session, state, ended: Date.now(), lingering: true });
  });
}

/** With `gate.publish = always`, a worker shares the ledger, so that no end waits for the network. */
export function publishAfterEnd({ config, repo }: Look): void {
  if (config.publish === 'always') startWorker(['worker', 'publish'], repo.root);
}

export async function surveyNow(look: Look, viewer?: OwnSession): Promise<Survey> {
  return survey(look, await currentPresences(look.store), viewer);
}

export async function record(look: Look, found: Survey): Promise<Report> {
  const { acks } = await readTeamDebt(look);
  return look.store.mode === 'read' ? preview(look, found, acks) : settle(look, found, acks);
}

/** Runs the suite and, unless the store is only being read, writes the markers and closes what is over. */
export async function checkUp(look: Look, viewer?: OwnSession): Promise<Report> {
  return record(look, await surveyNow(look, viewer));
}

/** The rest of the end, for every session that is marked as ending. */
export async function finishEnding(look: Look): Promise<Report> {
  for (const session of currentSessions(look.store)) if (session.ending) await judgeLeaving(look.store, session);
  return checkUp(look);
}
