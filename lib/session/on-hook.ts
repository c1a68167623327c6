import { loadConfig } from '../config/load-config.ts';
import { verifySetting } from '../config/verify-setting.ts';
import { openWorkspace } from '../config/workspace.ts';
import { readRefs } from '../git/refs.ts';
import { findRepo, type Repo } from '../git/repo.ts';
import { withDeadline } from '../host/async.ts';
import { refOf } from '../host/liveness.ts';
import { processStart } from '../host/self.ts';
import { SECOND } from '../host/units.ts';
import { stopDeferring } from '../store/deferred-events.ts';
import { logError } from '../store/error-log.ts';
import { locate } from '../store/identity.ts';
import { openStore } from '../store/open-store.ts';
import { readRecord, type Store } from '../store/records.ts';
import { isOpen, type Session } from '../store/schemas.ts';
import { afterEndHook } from './after-end.ts';
import { dispatch } from './dispatch.ts';
import { isReply } from './effects.ts';
import { endSession } from './end.ts';
import type { Effect } from './events.ts';
import { findAgent } from './find-session.ts';
import { bareGateCommand } from './gate-command.ts';
import type { AgentProfile, Hook, Reply } from './hook.ts';
import { DEFER_EVERYTHING, hasRules, writeRules } from './launcher-rules.ts';
import { blockText, howToDeclare } from './messages.ts';
import { isSameStart } from './open.ts';
import { prepareRefresh } from './refresh.ts';
import { serveRequests } from './serve.ts';
import { begin, brief, startUnrecorded } from './start.ts';
import { sightingOf, turnEvent } from './turn-event.ts';

// Turns one hook into events for its session, and their effects into a reply.

export interface HookCall {
  hook: Hook;
  /** The payload as it came. */
  payload: string;
  profile: AgentProfile;
  profiles: AgentProfile[];
  /** The worktree that a new session would belong to. */
  repo: Repo;
  /** Whether it came through the launcher, which `init` installs together with all of an agent's hooks. */
  wired: boolean;
}

/** Agents give an end hook about a second. Past this, a worker takes over. */
const END_BUDGET = 0.6 * SECOND;

/** The session stays with its own worktree, wherever the agent has gone. */
function repoOf(store: Store, session: Session | undefined, fallback: Repo): Repo {
  const repo = session && locate(store.commonDir, session.worktree);
  return typeof repo === 'object' ? repo : fallback;
}

/** Closed without an end hook, so it may have been taken for dead by mistake. */
const wasPresumedOver = ({ phase }: Session): boolean => 'how' in phase && phase.how !== 'ended';

async function start(store: Store, known: Session | undefined, call: HookCall): Promise<Reply> {
  const { hook, profile, profiles, repo } = call;
  const { id, kind, transcript, source = known ? 'resume' : 'startup' } = hook;
  const agent = await findAgent(profile);
  if (known && isOpen(known) && source === 'compact') return { context: known.governed ? howToDeclare(id) : undefined };
  if (known && isSameStart(known, agent && refOf(agent))) return {};
  const workspace = await openWorkspace(store, kind === 'start' ? repo : repoOf(store, known, repo));
  if (workspace.config.bare) return {};
  // At a tool call or a stop there is no way to speak, so the text waits for the next prompt.
  const speaks = kind === 'start' || kind === 'prompt';
  const keep = !speaks || (kind === 'start' && hook.mayDropContext);
  const opening = { id, source, profile, profiles, agent, transcript, cwd: hook.cwd, wired: call.wired && speaks };
  const { context, notice } = await begin(workspace, opening, { keep });
  return speaks ? { context, notice, kept: keep } : {};
}

async function end(store: Store, session: Session | undefined, call: HookCall): Promise<Reply> {
  const { hook, repo } = call;
  if (session && !isOpen(session) && !wasPresumedOver(session)) return {};
  const isClear = hook.source === 'clear';
  if (session && isOpen(session)) await endSession(store, session, { ...hook, byPerson: isClear || hook.byPerson });
  // The start that follows adopts its processes first, and then runs the checks.
  if (session && isClear) return {};
  const here = repoOf(store, session, repo);
  const prepare = async (): Promise<() => Promise<unknown>> => {
    const workspace = await openWorkspace(store, here);
    if (workspace.config.bare) return async () => {};
    const write = await prepareRefresh(workspace, { only: { session: hook.id } });
    return () =>
      write().then((report) => afterEndHook(hook.id, call.profile.name, here, { config: workspace.config, report }));
  };
  const write = await withDeadline(prepare(), Math.max(END_BUDGET - (Date.now() - processStart()), 0), () => undefined);
  await (write ? write() : afterEndHook(hook.id, call.profile.name, here));
  return {};
}

async function answer(store: Store, session: Session, effect: Effect, { hook, repo }: HookCall): Promise<Reply> {
  if (effect.kind === 'say') return { context: effect.context, notice: effect.notice };
  if (effect.kind === 'block') {
    const wandered = hook.cwd !== undefined && findRepo(hook.cwd)?.commonDir !== store.commonDir;
    return { block: blockText(session, effect, wandered) };
  }
  if (effect.kind !== 'brief') return {};
  const briefed = await brief(await openWorkspace(store, repoOf(store, session, repo)), session, {});
  if (briefed.context || !briefed.session.pending) return { context: briefed.context, notice: briefed.notice };
  // The start hook was still running, and has kept its text for this prompt.
  await dispatch(store, session.id, { kind: 'briefed', assigned: briefed.session.assigned ?? [] });
  return briefed.session.pending;
}

/** The gate lends an agent no rights: `declare` is approved only where it would run none of the worktree's code. */
async function isHarmless(store: Store, { id }: Session, command: string, repo: Repo): Promise<boolean> {
  const bare = bareGateCommand(command, id);
  if (bare !== 'may run code') return bare !== undefined;
  const [config, refs] = await Promise.all([loadConfig(repo, store), readRefs(repo)]);
  return !config.nudge && !(await verifySetting(store, refs, config).catch(() => true));
}

async function duringSession(store: Store, known: Session | undefined, call: HookCall): Promise<Reply> {
  const { hook, profile } = call;
  if (!known && hook.anonymous && (hook.subagent || hasRules(store, hook.id))) {
    // This subagent has no session to take in the hooks that have waited.
    stopDeferring(store, hook.id);
    writeRules(store, hook.id, profile.name, DEFER_EVERYTHING);
    return {};
  }
  // A session that the gate missed, or gave up on, shows itself here. A late hook after a real end does not.
  const revives = !hook.subagent && (hook.kind === 'prompt' || (known ? wasPresumedOver(known) : !hook.anonymous));
  const opened = revives && !(known && isOpen(known)) ? await start(store, known, call) : {};
  const before = readRecord(store, 'session', hook.id);
  if (!before || !isOpen(before)) return opened;

  const event = turnEvent(hook, sightingOf(store, before, hook, call.payload));
  const { session, effects } = await dispatch(store, hook.id, event);
  const reply = effects.find(isReply);
  if (reply) return answer(store, session, reply, call);
  if (hook.subagent) return {};
  if (hook.kind === 'result') return { context: await serveRequests(store, session, hook) };
  return hook.kind === 'tool'
    ? { approve: await isHarmless(store, session, hook.command ?? '', repoOf(store, session, call.repo)) }
    : opened;
}

/** Everything that a hook does. It may throw: the caller logs that and lets the agent carry on. */
export async function onHook(call: HookCall): Promise<Reply> {
  const { hook, repo } = call;
  let store: Store | undefined;
  try {
    store = await openStore(repo, 'try', hook.kind === 'tool' ? hook.id : undefined);
    // A block that is not recorded would be given again at every stop.
    if (store.readOnly) throw new Error(`${repo.commonDir} is read-only`);
    const known = readRecord(store, 'session', hook.id);
    if (hook.kind !== 'start' && hook.kind !== 'end') return await duringSession(store, known, call);
    return hook.subagent ? {} : await (hook.kind === 'start' ? start : end)(store, known, call);
  } catch (error) {
    if (hook.kind === 'start') {
      logError(repo.commonDir, 'start', error);
      return startUnrecorded(repo, hook.id);
    }
    // This hook is missing from the session's timeline.
    if (store) stopDeferring(store, hook.id);
    throw error;
  }
}
