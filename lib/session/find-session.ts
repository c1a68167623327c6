import type { Presence } from '../evidence/presence.ts';
import { refersTo } from '../host/liveness.ts';
import type { Proc } from '../host/platform.ts';
import { ancestors, findProcess } from '../host/processes.ts';
import { quoted } from '../host/text.ts';
import { ID_PATTERN } from '../ledger/records.ts';
import { currentSessions, listRecords, readRecord, type Store } from '../store/records.ts';
import { closedAt, type Session, type Worktree } from '../store/schemas.ts';
import type { AgentProfile } from './hook.ts';

// Which agent and which session a hook or a command belongs to.

/** Holds the id of the `git gate run` that launched the agent. */
export const RUN_VARIABLE = 'GIT_GATE_RUN';
/** The agent name of a session that `git gate start` opened by hand. */
export const MANUAL = 'manual';

export function ownEnvironment(): string[] {
  return Object.entries(process.env).map(([name, value]) => `${name}=${value}`);
}

/** The entries of an environment that name some agent's session. */
export function sessionTags(environment: string[], profiles: AgentProfile[]): string[] {
  const names = profiles.flatMap(({ sessionVariable }) => (sessionVariable ? `${sessionVariable}=` : []));
  return environment.filter((entry) => names.some((name) => entry.length > name.length && entry.startsWith(name)));
}

export async function findAgent({ pidVariable, isAgent }: AgentProfile): Promise<Proc | undefined> {
  const pid = Number(pidVariable && process.env[pidVariable]);
  const search = async (): Promise<Proc | undefined> =>
    pid > 0 ? findProcess(pid) : (await ancestors()).find(isAgent);
  return search().catch(() => undefined);
}

export interface Newcomer {
  id: string;
  tags: string[];
  agent?: Proc;
  daemon: boolean;
  fresh: boolean;
  run?: Session;
}

/** Whether the agent was started from inside another one, and so is that one's business. */
export async function isNested(newcomer: Newcomer, presences: Presence[], profiles: AgentProfile[]): Promise<boolean> {
  const { id, agent, daemon, run } = newcomer;
  // An agent overwrites its own variable for its hooks, so only its own environment shows an outer one of its kind.
  // A daemon has that of whichever terminal started it first.
  const environment = daemon ? [] : [...(agent?.environment() ?? []), ...ownEnvironment()];
  const known = [...newcomer.tags, ...(run?.inherited ?? [])];
  if (sessionTags(environment, profiles).some((tag) => !known.includes(tag))) return true;

  const others = presences
    .filter(
      ({ finished, session }) =>
        !finished && session.id !== id && session.id !== session.run && !(agent && refersTo(session.process, agent)),
    )
    .map(({ session }) => session);
  if (run) return newcomer.fresh && others.some((session) => session.run === run.id && session.governed);
  const chain = others.length > 0 && !daemon ? await ancestors() : [];
  return others.some((session) => chain.some((proc) => refersTo(session.process, proc)));
}

/** The open session whose agent runs this command: the innermost, by its tag, its process or its run. */
export async function callingSession(store: Store): Promise<Session | undefined> {
  const open = currentSessions(store)
    .filter((session) => closedAt(session) === undefined && !session.unlisted)
    .sort((a, b) => b.started - a.started);
  if (open.length === 0) return undefined;
  const environment = ownEnvironment();
  const chain = await ancestors().catch(() => []);
  const tagged = open.find(({ tags }) => tags.some((tag) => environment.includes(tag)));
  const parent = open.find((session) => !session.daemon && chain.some((proc) => refersTo(session.process, proc)));
  // An inner agent that sets no tag passes the outer one's on.
  if (tagged && parent && parent.tags.length === 0 && parent.started > tagged.started) return parent;
  return tagged ?? parent ?? open.find(({ run }) => run !== undefined && run === process.env[RUN_VARIABLE]);
}

export function manualSession(store: Store, worktree: Worktree): Session | undefined {
  return currentSessions(store).find(
    (session) => session.agent === MANUAL && session.worktree.id === worktree.id && closedAt(session) === undefined,
  );
}

/** The board cuts ids to this length, or to a longer one that is unique. */
export const SHORT_ID_LENGTH = 8;

function sessionNamed(store: Store, name: string): Session | undefined {
  const exact = readRecord(store, 'session', name);
  if (exact || name.length < SHORT_ID_LENGTH) return exact;
  const [only, rival] = listRecords(store, 'session').filter(({ id, unlisted }) => id.startsWith(name) && !unlisted);
  return rival ? undefined : only;
}

/** The session that a declaration is for: the one named, the caller's, or the only one open in this worktree. */
export async function declaringSession(
  store: Store,
  worktree: Worktree,
  named: string | undefined,
  profiles: AgentProfile[],
): Promise<Session> {
  const hint = '`git gate status` lists the sessions of this repository.';
  if (named !== undefined) {
    const session = ID_PATTERN.test(named) ? sessionNamed(store, named) : undefined;
    if (session) return session;
    throw new Error(`unknown session ${quoted(named, 80)}. ${hint}`);
  }
  const caller = await callingSession(store);
  if (caller) return caller;
  const [tag] = sessionTags(ownEnvironment(), profiles);
  if (tag)
    throw new Error(
      `unknown session: ${quoted(tag, 120)} is not open here. Run this in the session's repository, or pass --session ID. ${hint}`,
    );
  const [only, ...more] = currentSessions(store).filter(
    (session) => session.worktree.id === worktree.id && closedAt(session) === undefined && !session.unlisted,
  );
  if (only && more.length === 0) return only;
  const last = only ? undefined : readRecord(store, 'marker', worktree.id)?.lastSession;
  const next = last
    ? `To declare for the one that ended here last, add --session ${last}`
    : `Pass --session ID. ${hint}`;
  throw new Error(`unknown session: ${only ? 'several are' : 'none is'} open in this worktree. ${next}`);
}
