import { openWorkspace } from '../config/workspace.ts';
import { currentPresences } from '../evidence/presence.ts';
import type { Repo } from '../git/repo.ts';
import { withDeadline } from '../host/async.ts';
import { refOf } from '../host/liveness.ts';
import { processStart, startWorker } from '../host/self.ts';
import { SECOND } from '../host/units.ts';
import { beat } from '../store/activity.ts';
import { logError } from '../store/error-log.ts';
import { locate } from '../store/identity.ts';
import { openStore, readRecord, type Store } from '../store/records.ts';
import type { Session } from '../store/schemas.ts';
import { updateSession } from './dispatch.ts';
import { handOver, judgeLeaving, markEnding, publishAfterEnd, record, surveyNow } from './end.ts';
import type { AgentProfile, Reply, SessionEvent } from './event.ts';
import { findAgent } from './find-session.ts';
import { isBareGateCommand } from './gate-command.ts';
import { skipEverything } from './launcher-rules.ts';
import { noteWorktreeMaking } from './made-worktrees.ts';
import { isSameStart } from './open.ts';
import { serveRequests } from './serve.ts';
import { begin, brief, startUnrecorded } from './start.ts';
import { takeTurn } from './turn.ts';

export interface Hook {
  event: SessionEvent;
  profile: AgentProfile;
  profiles: AgentProfile[];
  /** The worktree that a new session would belong to. */
  repo: Repo;
}

/** Agents give an end hook about a second. Past this, a worker takes over. */
const END_BUDGET = 0.6 * SECOND;

const isOpen = (session: Session | undefined): session is Session & { ended?: undefined } =>
  session?.ended === undefined && session !== undefined && !session.ending;

/** The session stays with its own worktree, wherever the agent has gone. */
function homeOf(store: Store, session: Session | undefined, fallback: Repo): Repo {
  const repo = session && locate(store.commonDir, session.worktree);
  return typeof repo === 'object' ? repo : fallback;
}

async function start(
  store: Store,
  known: Session | undefined,
  { event, profile, profiles, repo }: Hook,
): Promise<Reply> {
  const { id, source = known ? 'resume' : 'startup' } = event;
  const agent = await findAgent(profile);
  if (isOpen(known) && (source === 'compact' || isSameStart(known, agent && refOf(agent)))) {
    beat(store, id);
    return {};
  }
  const workspace = await openWorkspace(store, event.kind === 'start' ? repo : homeOf(store, known, repo));
  if (workspace.config.bare) return {};
  // At a tool call or a stop there is no way to speak, so the text waits for the next prompt.
  const keep = event.kind === 'start' ? event.mayDropContext : event.kind !== 'prompt';
  const { text } = await begin(workspace, { id, source, profile, profiles, agent }, { keep });
  return event.kind === 'start' || event.kind === 'prompt' ? { context: text || undefined, kept: keep } : {};
}

async function end(store: Store, session: Session | undefined, { event, repo }: Hook): Promise<Reply> {
  if (session && !isOpen(session) && !session.closedAs) return {};
  if (isOpen(session) && event.source === 'clear') {
    await handOver(store, session.id);
    return {};
  }
  if (isOpen(session)) await markEnding(store, session);
  const home = homeOf(store, session, repo);
  const inspect = async (): Promise<(() => Promise<unknown>) | undefined> => {
    const looking = openWorkspace(store, home);
    const [workspace, found] = await Promise.all([
      looking,
      looking.then((ready) => (ready.config.bare ? undefined : surveyNow(ready))),
      isOpen(session) && judgeLeaving(store, session),
    ]);
    if (!found) return async () => {};
    return () => record(workspace, found).then(() => publishAfterEnd(workspace));
  };
  const write = await withDeadline(inspect(), Math.max(END_BUDGET - (Date.now() - processStart()), 0), () => undefined);
  if (write) await write();
  else startWorker(['worker', 'end'], home.root);
  return {};
}

/** The debt that the start could not deliver: it is still running, was killed, or the agent dropped its reply. */
async function catchUp(store: Store, session: Session, repo: Repo): Promise<string | undefined> {
  if (!session.briefed) {
    const workspace = await openWorkspace(store, homeOf(store, session, repo));
    const { text } = await brief(workspace, { session, presences: await currentPresences(store) });
    if (text) return text;
  } else if (!session.pending) return undefined;
  let pending: string | undefined;
  await updateSession(store, session.id, (current) => {
    pending = current.pending;
    return { ...current, pending: undefined };
  });
  return pending;
}

async function duringSession(store: Store, known: Session | undefined, hook: Hook): Promise<Reply> {
  const { event, profile } = hook;
  if (isOpen(known)) await noteWorktreeMaking(store, known, event);
  if (event.subagent) {
    if (known) beat(store, event.id);
    else if (event.anonymous) skipEverything(store, event.id, profile.name);
    return {};
  }
  // A session that the gate missed, or gave up on, shows itself here. A late event after a real end does not.
  const revives = event.kind === 'prompt' || (known ? known.closedAs !== undefined : !event.anonymous);
  const opened = !isOpen(known) && revives ? await start(store, known, hook) : {};
  const session = isOpen(known) ? known : readRecord(store, 'session', event.id);
  if (!isOpen(session)) return opened;

  const reply = await takeTurn(store, session, event);
  if (event.kind === 'prompt') return { context: opened.context ?? (await catchUp(store, session, hook.repo)) };
  if (event.kind === 'result') return { context: await serveRequests(store, session, event) };
  return event.kind === 'tool' ? { approve: isBareGateCommand(event.command ?? '') } : reply;
}

/** Everything that a hook does. It may throw: the caller logs that and lets the agent carry on. */
export async function onEvent(hook: Hook): Promise<Reply> {
  const { event, repo } = hook;
  try {
    const store = await openStore(repo, 'hook');
    const known = readRecord(store, 'session', event.id);
    if (event.kind !== 'start' && event.kind !== 'end') return await duringSession(store, known, hook);
    if (event.subagent) return {};
    return await (event.kind === 'start' ? start : end)(store, known, hook);
  } catch (error) {
    if (event.kind !== 'start') throw error;
    logError(repo.commonDir, 'start', error);
    return { context: (await startUnrecorded(repo, event.id)) || undefined };
  }
}
