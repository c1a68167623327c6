import { currentPresences, sessionLiveness } from '../evidence/presence.ts';
import { timelineOf } from '../evidence/timeline.ts';
import { whoseHead } from '../evidence/whose-branch.ts';
import { isLinked, type Repo } from '../git/repo.ts';
import { refersTo, refOf } from '../host/liveness.ts';
import { findProcess } from '../host/processes.ts';
import { checkMessage, type Proposal } from '../ledger/records.ts';
import { fileClock } from '../store/fired.ts';
import { knownWorktreeId, worktreeOf } from '../store/identity.ts';
import type { Store } from '../store/records.ts';
import { type Declaration, isOpen, type Session, type Verification } from '../store/schemas.ts';
import { dispatch } from './dispatch.ts';
import { judge } from './judge-declaration.ts';
import { declaredText, refusalText } from './messages.ts';
import { type ReadFacts, readFacts } from './read-facts.ts';
import type { VerifyOrder } from './verify.ts';

/** A declaration as the agent makes it, before it is judged. */
export type Draft = Pick<Declaration, 'proposal' | 'note' | 'waker'>;

export interface Declared {
  session: Session;
  declaration: Declaration;
  text: string;
  advice?: string;
  verification?: Verification;
}

/** Refuses what could never hold, so that nothing is recorded for it. */
export async function draftOf(session: Session, proposal: Proposal, note?: string, pid?: number): Promise<Draft> {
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
  if (!isOpen(session)) throw new Error('this session is over, so nothing can wake it. Declare ask instead.');
  if (pid === undefined) {
    // An agent that lists its tasks does so at the stop, where the declaration is checked again.
    if (!session.cues.task) throw refuse('no --pid was given, and this agent lists no background tasks');
    return { proposal, note };
  }
  if (!Number.isSafeInteger(pid)) throw refuse('--pid takes a whole number');
  const proc = pid > 1 && pid !== process.pid ? await findProcess(pid) : undefined;
  if (!proc) throw refuse(`no job with pid ${pid} is running`);
  if (refersTo(session.process, proc)) throw refuse(`pid ${pid} is the agent itself`);
  return { proposal, note, waker: refOf(proc) };
}

/** A declaration is about the worktree that it is made in, if the session made that one or its last commit. */
async function movedTo(store: Store, session: Session, repo: Repo | undefined): Promise<Session> {
  if (!repo || !isOpen(session) || knownWorktreeId(repo) === session.worktree.id) return session;
  const timeline = timelineOf(store, { presences: await currentPresences(store), viewer: session });
  const isOwn =
    timeline.holds(session, repo) || (isLinked(repo) && (await whoseHead(repo, timeline))?.session.id === session.id);
  return isOwn ? { ...session, worktree: await worktreeOf(store, repo) } : session;
}

export interface DeclareOptions {
  /** Where it is made. */
  repo?: Repo;
  /** These two run the worktree's own code. Only the command does that, and a hook passes on what the command got. */
  verify(order: VerifyOrder): Promise<Verification | undefined>;
  advise(declaration: Declaration, facts: ReadFacts): Promise<string | undefined>;
}

/** Judges the declaration, sends it to the session, and says at once whether it holds. */
export async function declare(store: Store, caller: Session, draft: Draft, options: DeclareOptions): Promise<Declared> {
  const session = await movedTo(store, caller, options.repo);
  const unjudged: Declaration = { ...draft, at: Date.now(), fileTime: fileClock(store) };
  let [facts, liveness] = await Promise.all([readFacts(store, session, unjudged), sessionLiveness(session)]);
  let declaration = judge(unjudged, facts);
  let verification: Verification | undefined;
  const { commit, flaw } = declaration;
  // The tests come last, when nothing else is wrong.
  if (flaw === 'unverified' && commit && facts.found?.verify) {
    verification = await options.verify({ repo: facts.found.repo, commit, setting: facts.found.verify });
    // They take time, in which the base may have moved.
    facts = await readFacts(store, { ...session, verification }, unjudged);
    declaration = judge({ ...unjudged, at: Date.now() }, facts);
  }
  const advice = declaration.flaw ? undefined : await options.advise(declaration, facts);
  const finished = liveness === 'gone';
  const event = { declaration, advice, verification, finished, position: facts.position, worktree: session.worktree };
  const { session: saved } = await dispatch(store, session.id, { kind: 'declare', ...event }, facts.found?.config);
  const verdict = declaration.flaw ? refusalText(declaration, finished) : declaredText(declaration, finished);
  return { session: saved, declaration, advice, verification, text: [verdict, advice].filter(Boolean).join('\n') };
}
