import { readTeamDebt, type Workspace } from '../config/workspace.ts';
import { type Survey, survey } from '../debt/run-checks.ts';
import { currentPresences } from '../evidence/presence.ts';
import { processesAtEnd } from '../evidence/watch-agent.ts';
import { startWorker } from '../host/self.ts';
import { currentSessions, readRecord, type Store } from '../store/records.ts';
import type { Session } from '../store/schemas.ts';
import { transact } from '../store/transaction.ts';
import { saveSession, updateSession } from './dispatch.ts';
import { gatherFacts } from './read-facts.ts';
import { preview, type Report, settle } from './settle.ts';
import { leave } from './transition.ts';

/** From here on the session counts as over, so the next start finishes the job if this process is killed. */
export async function markEnding(store: Store, session: Session): Promise<void> {
  const servers = await processesAtEnd(session);
  await updateSession(store, session.id, (current) => {
    const known = new Set(current.spawned.map(({ pid }) => pid));
    return { ...current, ending: true, spawned: [...current.spawned, ...servers.filter(({ pid }) => !known.has(pid))] };
  });
}

/** Declares for a governed session that leaves undeclared. An agent with no hooks has its claim checked here too. */
export async function judgeLeaving(store: Store, session: Session, interrupted = false): Promise<void> {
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
    const session = readRecord(store, 'session', id);
    if (!session) return;
    const state = session.state === 'active' ? 'idle' : session.state;
    saveSession(transaction, { ...session, state, ended: Date.now(), lingering: true });
  });
}

/** With `gate.publish = always`, a worker shares the ledger, so that no end waits for the network. */
export function publishAfterEnd({ config, repo }: Workspace): void {
  if (config.publish === 'always') startWorker(['worker', 'publish'], repo.root);
}

export async function surveyNow(workspace: Workspace, viewer?: Session): Promise<Survey> {
  return survey(workspace, await currentPresences(workspace.store), viewer);
}

export async function record(workspace: Workspace, found: Survey): Promise<Report> {
  const { acks } = await readTeamDebt(workspace);
  return workspace.store.mode === 'read' ? preview(workspace, found, acks) : settle(workspace, found, acks);
}

/** Runs the suite and, unless the store is only being read, writes the markers and closes what is over. */
export async function refreshDebt(workspace: Workspace, viewer?: Session): Promise<Report> {
  return record(workspace, await surveyNow(workspace, viewer));
}

/** The rest of the end, for every session that is marked as ending. */
export async function finishEnding(workspace: Workspace): Promise<Report> {
  for (const session of currentSessions(workspace.store))
    if (session.ending) await judgeLeaving(workspace.store, session);
  return refreshDebt(workspace);
}
