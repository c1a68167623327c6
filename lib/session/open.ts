import { basename } from 'node:path';
import { positionOf, type Workspace } from '../config/workspace.ts';
import type { Presence } from '../evidence/presence.ts';
import { watchAgent } from '../evidence/watch-agent.ts';
import { argumentsOf } from '../host/arguments.ts';
import { randomId } from '../host/hash.ts';
import { type ProcessRef, refOf, sameProcess } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { platform } from '../host/processes.ts';
import { processStart } from '../host/self.ts';
import { MINUTE, SECOND } from '../host/units.ts';
import { lastSeen } from '../store/deferred-events.ts';
import { fileClock } from '../store/fired.ts';
import { currentSessions, readRecord, type Store } from '../store/records.ts';
import { isOpen, type Launch, type Session } from '../store/schemas.ts';
import { transact } from '../store/transaction.ts';
import { apply } from './dispatch.ts';
import { isNested, RUN_VARIABLE } from './find-session.ts';
import type { AgentProfile, Source } from './hook.ts';

const SAME_START = 10 * SECOND;

export interface Opening {
  id: string;
  source: Source;
  profile: Omit<AgentProfile, 'isAgent'>;
  /** Every agent's, to tell one started inside another. */
  profiles: AgentProfile[];
  agent?: Proc;
  transcript?: string;
  cwd?: string;
  /** Every one of its hooks is installed, so it does no work before its first prompt. */
  wired?: boolean;
  /** For a session that no hook opens: the fields that the caller knows better. */
  overrides?: Partial<Session>;
}

/** The sessions that a `/clear`, a fork or a resume in the same process takes over from. */
function predecessorsOf(store: Store, session: Session, source: Source): Session[] {
  const candidates = currentSessions(store)
    .filter((other) => other.id !== session.id && other.agent === session.agent && other.id !== other.run)
    // Some agents report a `/clear` as an end and a plain start.
    .filter((other) => source !== 'startup' || !isOpen(other));
  if (session.process && !session.daemon) {
    const sameAgent = candidates.filter((other) => sameProcess(other.process, session.process));
    if (sameAgent.length > 0) return sameAgent;
  }
  if (source === 'startup' || source === 'resume') return [];
  // A fork has a new process, and a daemon serves many: the session that was here just now is the one.
  const hasJustEnded = (other: Session): boolean =>
    (!('how' in other.phase) || other.phase.how === 'ended') && Date.now() - lastSeen(store, other) < MINUTE;
  return candidates
    .filter((other) => other.worktree.id === session.worktree.id)
    .filter((other) => (isOpen(other) ? source === 'clear' : hasJustEnded(other)))
    .sort((a, b) => a.openedAt - b.openedAt)
    .slice(-1);
}

/** Whether another hook has just opened this session for the same start: a second hook file, or the first prompt. */
export function isSameStart(session: Session, agent: ProcessRef | undefined): boolean {
  const sinceOpened = processStart() - session.openedAt;
  return (
    isOpen(session) && Math.abs(sinceOpened) < SAME_START && (sinceOpened < 0 || sameProcess(session.process, agent))
  );
}

/** With no `git gate run` to say, the agent's own process shows how it was launched. */
function launchOf({ agent, cwd }: Opening, daemon: boolean): Launch | undefined {
  if (!agent) return undefined;
  const words = daemon ? [] : argumentsOf(agent.pid);
  // An agent that is a script has Node and its flags before it.
  const script = /^node/.test(basename(words[0] ?? ''))
    ? words.findIndex((word, index) => index > 0 && !word.startsWith('-'))
    : 0;
  return { args: words.slice(script + 1).filter(Boolean), cwd };
}

/** The session as it would be with no past. */
export async function freshSession(workspace: Workspace, presences: Presence[], opening: Opening): Promise<Session> {
  const { store, worktree, config, refs } = workspace;
  const { id, source, profile, agent, overrides } = opening;
  const daemon = agent !== undefined && (profile.isDaemon?.(agent) ?? false);
  const tags = profile.sessionVariable ? [`${profile.sessionVariable}=${id}`] : [];
  const run = presences.find(({ session, finished }) => !finished && session.id === process.env[RUN_VARIABLE])?.session;
  const headless = agent !== undefined && !daemon && profile.headless?.test(agent.command());
  const mayGovern = !overrides && (run !== undefined || config.govern);
  const newcomer = { id, tags, agent, daemon, run, fresh: source === 'startup' || source === 'resume' };
  // An agent that another one started answers to that one.
  const nested = (mayGovern || headless) && (await isNested(newcomer, presences, opening.profiles));
  const now = Date.now();
  return {
    ...{ kind: 'session', id, agent: profile.name, by: config.user, worktree, ...positionOf(workspace) },
    ...{ phase: { name: 'open' }, started: now, openedAt: now, startHead: refs.head },
    activity: { marks: [{ at: fileClock(store), doing: opening.wired ? 'idle' : 'turn' }] },
    ...{ governed: mayGovern && !nested, state: 'active', turn: {} },
    conversation: opening.transcript ? { transcript: opening.transcript } : undefined,
    launch: run?.launch && run.agent === profile.name && !nested ? run.launch : launchOf(opening, daemon),
    tmp: process.env.TMPDIR,
    process: agent && refOf(agent),
    floor: agent && { ...refOf(agent), birthNumber: platform.birthNumber?.(agent) },
    attended: nested ? undefined : headless ? false : agent?.terminal || undefined,
    ...{ daemon, tags, hint: profile.hint, spawned: await watchAgent(agent, daemon) },
    ...{ run: run?.id, cues: profile.cues, secret: randomId() },
    ...overrides,
  };
}

/**
 * Records the session as open, or reopens it. Returns nothing if another hook has just done that.
 * `spent` are owing sessions that have turned out to owe nothing.
 */
export function openSession(
  store: Store,
  fresh: Session,
  source: Source,
  spent: string[],
): Promise<Session | undefined> {
  return transact(store, (transaction) => {
    const earlier = readRecord(store, 'session', fresh.id);
    if (earlier && isSameStart(earlier, fresh.process)) return undefined;
    const predecessors = predecessorsOf(store, fresh, source);
    const { session } = apply(transaction, fresh.id, { kind: 'open', fresh, predecessors });
    // They let go only now, so that a kill in between leaves no process without an owner.
    for (const { id } of predecessors) apply(transaction, id, { kind: 'adopted' });
    for (const id of spent) apply(transaction, id, { kind: 'released' });
    if (session.run && session.run !== session.id && session.governed)
      apply(transaction, session.run, { kind: 'replaced', successor: session.id });
    return session;
  });
}
