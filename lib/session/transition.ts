import { advance, type Sighting, shortened } from '../evidence/activity.ts';
import { needsHuman } from '../store/retention.ts';
import { closedAt, isOpen, type Session } from '../store/schemas.ts';
import type { Effect, SessionEvent, Step, TurnEvent } from './events.ts';
import { askInstead, declareFor, type Facts, holds, isFinal, judge, withDeclaration } from './judge-declaration.ts';
import { withoutPrompt } from './launch-arguments.ts';
import { withSplits } from './split.ts';
import { gateStop } from './stop-gate.ts';

// A session's whole life, as one pure function. Its phases are open, ending, owing and settled, in that order, and
// only `open` leads back. docs/architecture.md has the diagram.

type EventOf<Kind> = Extract<SessionEvent, { kind: Kind }>;

const REMEMBERED_REQUESTS = 100;
/** A settled session keeps a rough timeline, by which a branch can still be dated. */
const SETTLED_MARKS = 40;

const step = (session: Session, ...effects: Effect[]): Step => ({ session, effects });

/** What the session needs a human for, in words that stay the same for as long as that need does. */
function needOf(session: Session | undefined): string | undefined {
  if (!session || session.unlisted || session.dropped || session.state === 'parked' || !needsHuman(session))
    return undefined;
  return session.state === 'error'
    ? 'error'
    : `${session.state} ${session.declaration?.proposal} ${session.declaration?.note ?? session.conversation?.question}`;
}

/** What the team hears of at once: a declaration or its withdrawal, a failure, an end and a drop. */
function newsOf(session: Session): string {
  const { proposal, flaw, commit, note } = session.declaration ?? {};
  return [proposal, flaw, commit, note, session.state === 'error', closedAt(session), session.dropped].join('\n');
}

/** A resumed session keeps its declaration until its next prompt, and what its earlier life left is its own again. */
function open(earlier: Session | undefined, { fresh, predecessors }: EventOf<'open'>): Session {
  const unsettled = earlier && earlier.phase.name !== 'settled' ? [earlier] : [];
  const family = [...unsettled, ...predecessors, fresh];
  const inherited = {
    tags: [...new Set(family.flatMap(({ tags }) => tags))],
    spawned: family.flatMap(({ spawned }) => spawned),
    floor: family[0]?.floor,
    // The first launch has the flags, without those that a resume added.
    launch: earlier?.launch ?? predecessors[0]?.launch ?? fresh.launch,
  };
  if (!earlier) return { ...fresh, ...inherited };
  const { started, startHead, secret, declaration, failure, verification, taught, pushedAs } = earlier;
  const [first = { at: 0 }] = fresh.activity.marks;
  const past = isOpen(earlier) ? advance(earlier.activity, { kind: 'death', at: first.at }) : earlier.activity;
  const worktrees = unsettled.flatMap(({ worktree, former = [] }) => [...former, worktree]);
  return {
    ...{ ...fresh, ...inherited, started, startHead, secret, declaration, failure, verification, taught, pushedAs },
    state: declaration || failure ? earlier.state : fresh.state,
    conversation: { ...earlier.conversation, ...fresh.conversation },
    former: worktrees.filter(({ id }) => id !== fresh.worktree.id),
    activity: { marks: [...past.marks, ...fresh.activity.marks], edited: past.edited },
  };
}

/** Adds a hook to the session's timeline, and keeps its first prompt and its last answer. */
function sighted(session: Session, sighting: Sighting | undefined): Session {
  if (!sighting) return session;
  const { conversation: said, hasTasks, launch } = session;
  return {
    ...session,
    launch: launch && sighting.prompt && !said?.prompt ? withoutPrompt(launch, sighting.prompt) : launch,
    activity: advance(session.activity, sighting),
    hasTasks: sighting.kind === 'stop' ? sighting.hasTasks : hasTasks,
    conversation: { ...said, prompt: said?.prompt ?? sighting.prompt, answer: sighting.answer ?? said?.answer },
  };
}

/** Anything but a stop shows that the next stop is a new one. A stop that was let through ends the turn. */
function afterHook(session: Session, kind: string): Session {
  const endsTurn = kind === 'stop' || kind === 'interrupt' || kind === 'error';
  return { ...session, turn: endsTurn ? {} : { ...session.turn, lastBlock: undefined } };
}

function atWork(session: Session, question?: string): Session {
  const { conversation: said } = session;
  const conversation = said?.question === question ? said : { ...said, question };
  const withdrawn = { declaration: undefined, failure: undefined, advice: undefined };
  return { ...session, ...withdrawn, conversation, state: question === undefined ? 'active' : 'asking' };
}

/** Only the agent's own question outlasts a failure. Nothing is declared for a session that failed. */
function failed(session: Session, failure: NonNullable<Session['failure']>): Session {
  const { declaration } = session;
  const question = declaration?.proposal === 'ask' && !declaration.automatic ? declaration : undefined;
  return { ...session, state: 'error', failure, declaration: question };
}

function duringTurn(before: Session, event: TurnEvent, facts?: Facts): Step {
  const { governed, declaration, state, turn, briefed, pending } = before;
  if (event.kind === 'stop' && governed && !event.subagent) return gateStop(before, event, facts);
  const session = afterHook(before, event.subagent ? 'subagent' : event.kind);
  // It waits in its own window, at its ask-the-user tool or at a permission prompt.
  const isWaiting = state === 'asking' && !declaration;
  if (event.kind === 'permission')
    return step(declaration || session.attended === false ? session : atWork(session, event.question ?? ''));
  // Any other result may be that of the call that declared.
  if (event.kind === 'result') return step(isWaiting ? atWork(session) : session);
  if (event.subagent) return step(session);

  switch (event.kind) {
    case 'prompt': {
      // Once the turn is over, it is a person who quotes the block.
      const isEcho = event.echo && (turn.declareBlocked || turn.commitBlocked);
      const next = { ...(isEcho ? session : { ...atWork(session), turn: {} }), pending: undefined };
      if (!briefed) return step(next, { kind: 'brief' });
      return pending ? step(next, { kind: 'say', ...pending }) : step(next);
    }
    case 'tool':
      if (event.declares) return step(session);
      return step(atWork(session, event.asksUser && governed ? (event.question ?? '') : undefined));
    default:
      if (!governed) return step(isWaiting ? atWork(session) : session);
      if (holds(session)) return step(session);
      if (event.kind === 'error') return step(failed(session, { cause: event.cause ?? 'its last turn failed' }));
      return step({ ...session, state: 'idle' });
  }
}

/**
 * A refusal changes nothing, except that the stop gate holds it against an agent that has declared nothing true. That
 * includes an agent that has gone back on its claim with another tool call, and one whose tests now fail.
 */
function declare(session: Session, event: EventOf<'declare'>): Session {
  const { declaration, position, worktree = session.worktree, advice, verification = session.verification } = event;
  const isOver = event.finished || !isOpen(session);
  const goesBack = Boolean(session.activity.calls) && session.state !== 'asking';
  const stands = holds(session) && !goesBack && declaration.flaw !== 'unverified';
  if (declaration.flaw && (isOver || stands)) return session;
  if (declaration.proposal === 'park' && !isOpen(session)) return session;
  const former = [...(session.former ?? []), session.worktree].filter(({ id }) => id !== worktree.id);
  const moved = { ...afterHook(atWork(session), 'declare'), ...position, worktree, former, advice, verification };
  return withDeclaration(moved, declaration);
}

/** Whether it went in the middle of a turn, with something to answer for and no person there to see it. */
function wasCutShort(session: Session, byPerson: boolean | undefined): boolean {
  const { governed, attended, activity, state } = session;
  return (
    !byPerson && Boolean(activity.inTurn) && state !== 'error' && !holds(session) && (governed || attended === false)
  );
}

function end(session: Session, { sighting, spawned, byPerson = session.attended, cause }: EventOf<'end'>): Session {
  const known = new Set(session.spawned.map(({ pid }) => pid));
  return {
    ...sighted(wasCutShort(session, byPerson) ? failed(session, { cause: cause ?? CUT_SHORT }) : session, sighting),
    phase: { name: 'ending' },
    spawned: [...session.spawned, ...spawned.filter(({ pid }) => !known.has(pid))],
  };
}

const CUT_SHORT = 'ended in the middle of a turn';
const TIMEOUT_CODE = 124;
const INTERRUPT_CODE = 130;

/** The exit comes after the agent's own end hook, so it may find the session closed already. */
function exit(before: Session, { sighting, code, signal }: EventOf<'exit'>): Session {
  const session = isOpen(before) ? end(before, { kind: 'end', sighting, spawned: [] }) : before;
  if (code === 0) return session;
  const known = session.failure?.cause === CUT_SHORT ? undefined : session.failure?.cause;
  // A person pressed Ctrl-C, or closed the terminal between two turns. What the session left is judged as it stands.
  const wasIdle = session.id !== session.run && session.state !== 'error' && !before.activity.inTurn;
  if (code === INTERRUPT_CODE || (signal === 'SIGHUP' && wasIdle)) {
    const judged = known || holds(session) ? session : { ...atWork(session), state: 'idle' as const };
    return { ...judged, phase: { name: 'ending', interrupted: true } };
  }
  const how = signal ? `ended by ${signal}` : `${code === TIMEOUT_CODE ? 'timed out, ' : ''}exit code ${code}`;
  return failed(session, { cause: known ? `${known} (${how})` : how, ...(signal ? { signal } : { exitCode: code }) });
}

/** Where a finished session's work is left. One that is still `open` here never said that it was over: it died. */
function leave(session: Session, at: number, facts?: Facts): Session | 'needs facts' {
  const { governed, declaration, state, phase, activity } = session;
  const died = phase.name === 'open';
  if (state === 'error') return session;
  if (declaration?.proposal === 'park')
    return withDeclaration(session, askInstead({ ...declaration, flaw: 'no-waker', reason: 'the session ended' }, at));

  if (died && state !== 'active') return governed || declaration ? session : { ...session, state: 'idle' };
  if (died) {
    const wasAtWork = wasCutShort(session, false) || (governed && activity.marks.at(-1)?.doing !== 'idle');
    return wasAtWork ? failed(session, { cause: 'died at work' }) : { ...session, state: 'idle' };
  }
  if (!governed) return holds(session) ? session : { ...session, state: 'idle' };

  // An agent with no hooks has no stops, so its exit is where its declaration is checked.
  const hasStops = session.id !== session.run;
  if (declaration && (hasStops || isFinal(declaration)))
    return holds(session) ? session : withDeclaration(session, askInstead(declaration, at));
  if (!facts) return 'needs facts';
  if (declaration) {
    const judged = judge(declaration, facts);
    return withDeclaration(session, judged.flaw ? askInstead(judged, at) : judged);
  }
  // Somebody opened the agent and quit, or interrupted it before it did anything.
  const { work } = facts;
  const isUntouched = typeof work !== 'string' && work.dirty.length === 0 && work.commit === session.startHead;
  if (isUntouched && (hasStops || ('interrupted' in phase && phase.interrupted))) return { ...session, state: 'idle' };
  return withDeclaration(session, declareFor(facts, at));
}

function settled(session: Session): Session {
  const { phase, activity } = session;
  if (!('at' in phase)) return session;
  return {
    ...session,
    phase: { ...phase, name: 'settled' },
    activity: { marks: shortened(activity.marks, SETTLED_MARKS) },
  };
}

/** What a session left comes back with its worktree, so the checks must look at it again. */
function owingAgain(session: Session): Session {
  const { phase } = session;
  return 'at' in phase ? { ...session, phase: { ...phase, name: 'owing' } } : session;
}

function checked(session: Session, event: EventOf<'checked'>, facts?: Facts): Step {
  const { phase } = session;
  const past = isOpen(session) ? advance(session.activity, { kind: 'death', at: event.fileTime }) : session.activity;
  const activity = { ...past, leftRunning: event.leftRunning };
  const owingOrNot = (closed: Session): Step => step(event.owing ? closed : settled(closed));
  if ('at' in phase) return owingOrNot({ ...session, activity });

  const left = leave(session, event.at, facts);
  if (left === 'needs facts') return step(session, { kind: 'read-facts' });
  const how = phase.name === 'ending' ? 'ended' : event.liveness === 'gone' ? 'died' : 'silent';
  return owingOrNot({
    ...left,
    // A declared session stays pinned to the commit that it declared.
    ...(!session.declaration?.commit && event.position),
    phase: { name: 'owing', how, at: how === 'ended' ? event.at : event.lastSeen || event.at },
    former: [...(session.former ?? []), ...event.made],
    activity,
    pending: undefined,
  });
}

function react(session: Session | undefined, event: SessionEvent, facts?: Facts): Step {
  if (event.kind === 'open') return step(open(session, event));
  if (!session) throw new Error('the session is no longer on record');
  switch (event.kind) {
    case 'briefed':
      return step({ ...session, briefed: true, pending: event.pending, assigned: event.assigned });
    case 'deferred':
      return step(afterHook(sighted(session, event.sighting), event.sighting.kind));
    case 'declare':
      return step(declare(session, event));
    case 'requests': {
      const { served = [] } = session;
      const ids = event.ids.filter((id) => !served.includes(id));
      return step({ ...session, served: [...served, ...ids].slice(-REMEMBERED_REQUESTS) }, { kind: 'serve', ids });
    }
    case 'end':
      return step(isOpen(session) ? end(session, event) : session);
    case 'exit':
      return step(exit(session, event));
    case 'checked':
      return checked(session, event, facts);
    case 'released':
      return step(settled(session));
    case 'lapse':
      return step({ ...session, state: event.state, declaration: event.declaration });
    case 'rejoined':
      return step({ ...session, state: 'idle', declaration: undefined });
    case 'moved':
      return step({ ...session, ...event.position });
    case 'dropped':
      return step({ ...(event.at ? session : owingAgain(session)), dropped: event.at });
    case 'adopted':
      return step({ ...session, tags: [], spawned: [], hint: undefined });
    case 'launched':
      return step({ ...session, process: event.process });
    case 'replaced':
      return step({ ...session, unlisted: true, governed: false, successor: event.successor });
    default:
      return isOpen(session) ? duringTurn(sighted(session, event.sighting), event, facts) : step(session);
  }
}

/** Facts cost git processes, so they are asked for, with the effect `read-facts`, only where they decide. */
export function transition(before: Session | undefined, event: SessionEvent, facts?: Facts): Step {
  const { session, effects } = withSplits(before, react(before, event, facts));
  // Whoever declares for a finished session is a human already.
  const isNewNeed =
    needOf(session) && needOf(session) !== needOf(before) && !(event.kind === 'declare' && event.finished);
  if (isNewNeed) effects.push({ kind: 'notify' });
  if (before && !session.unlisted && newsOf(session) !== newsOf(before)) effects.push({ kind: 'publish' });
  return { session, effects };
}
