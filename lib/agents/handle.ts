import { findRepo, type Repo } from '../git/repo.ts';
import { platform } from '../host/processes.ts';
import { trace, traceTo } from '../host/trace.ts';
import { formatSize } from '../host/units.ts';
import type { Hook } from '../session/hook.ts';
import { onHook } from '../session/on-hook.ts';
import { startUnrecorded } from '../session/start.ts';
import { KEPT_BYTES } from '../store/deferred-events.ts';
import { logError } from '../store/error-log.ts';
import { markFired } from '../store/fired.ts';
import { pathOf } from '../store/layout.ts';
import { openStore } from '../store/open-store.ts';
import { readRecord } from '../store/records.ts';
import type { Adapter, Host, Payload } from './adapter.ts';
import { ADAPTERS, HOSTS } from './list.ts';
import { NoSessionId } from './payload.ts';

export const MAX_PAYLOAD_BYTES = 16 * 1024 * 1024;
/** The launcher passes on the directory in which it found the repository. */
const LAUNCHED_IN = 'GIT_GATE_LAUNCHED_IN';

export interface HookOutput {
  stdout?: object;
  /** A block, for an agent that also takes it as stderr and exit code 2. */
  stderr?: string;
}

function parsePayload(input: Buffer): Payload {
  if (input.length > MAX_PAYLOAD_BYTES)
    throw new Error(`the payload is over the limit of ${formatSize(MAX_PAYLOAD_BYTES)}`);
  let payload: unknown;
  try {
    // `trim` also removes byte-order marks.
    payload = JSON.parse(input.toString().trim());
  } catch {
    // The parser's own message quotes the payload, which is the user's prompt or a tool's output.
    throw new Error('the payload is not JSON');
  }
  if (typeof payload !== 'object' || payload === null) throw new Error('the payload is not a JSON object');
  return payload as Payload;
}

function launchDirectory({ launchVariable = '' }: Host): string | undefined {
  return process.env[LAUNCHED_IN] || process.env[launchVariable];
}

/**
 * The worktree that a hook is about. The payload's directory follows the agent's `cd`, so it counts only at a start,
 * and only within the clone that the agent was launched in or that already knows the session.
 */
async function repoFor(adapter: Host, event: Hook): Promise<Repo | undefined> {
  const launch = launchDirectory(adapter);
  const [launched, current] = [launch, event.cwd ?? '.'].map((directory) =>
    directory ? findRepo(directory) : undefined,
  );
  if (!launched) return current ?? (event.kind === 'start' ? undefined : findRepo('.'));
  if (!current) return launched;
  if (current.commonDir === launched.commonDir) return event.kind === 'start' ? current : launched;
  return readRecord(await openStore(current, 'read'), 'session', event.id) ? current : launched;
}

/** A host that the gate does not know, behind a known agent's hook file. It may fire only some of that agent's hooks. */
const isStranger = ({ pidVariable }: Host): boolean => pidVariable !== undefined && !(pidVariable in process.env);

/** A session that gives no id cannot be recorded. It still hears of debt, and what it leaves is not taken for a person's. */
async function startNameless(called: Adapter, eventName: string, repo: Repo): Promise<HookOutput> {
  const reply = await startUnrecorded(repo).catch(() => ({}));
  return { stdout: called.reply('start', eventName, reply) };
}

/** One hook call. Whatever goes wrong is logged, and the agent hears nothing of it. */
export async function handleHook(called: Adapter, eventName: string, input: Buffer): Promise<HookOutput> {
  let repo: Repo | undefined;
  traceTo();
  platform.holdSnapshot?.(true);
  try {
    const payload = parsePayload(input);
    // Some hosts run another agent's hook file.
    const adapter = HOSTS.find((candidate) => candidate.recognises?.(payload, called.name)) ?? called;
    const kind = Object.hasOwn(called.events, eventName) ? called.events[eventName] : undefined;
    // In a host that borrows the file, this event may come before every tool call, whether or not anyone is asked.
    if (!kind || (kind === 'permission' && adapter !== called)) return {};
    const event = adapter.read(kind, eventName, payload);
    repo = await repoFor(adapter, event);
    if (!repo) return {};
    traceTo(pathOf(repo.commonDir, 'log', 'debug'));
    trace('hook', `${adapter.name} ${eventName} of session ${event.id}, read as ${event.kind}`);
    markFired(repo.commonDir, adapter.name, kind);

    const reply = await onHook({
      hook: event,
      payload: input.toString('utf8', 0, KEPT_BYTES),
      repo,
      profile: adapter,
      profiles: ADAPTERS,
      wired: LAUNCHED_IN in process.env && !isStranger(adapter),
    });
    if (!reply.block) return { stdout: adapter.reply(kind, eventName, reply) };
    return {
      stdout: adapter.block?.(reply.block) ?? { decision: 'block', reason: reply.block },
      stderr: adapter.blocksByExitCode ? reply.block : undefined,
    };
  } catch (error) {
    repo ??= findRepo(launchDirectory(called) ?? '.');
    if (!repo) return {};
    logError(repo.commonDir, `${called.name} ${eventName}`, error);
    const isNameless = error instanceof NoSessionId && called.events[eventName] === 'start';
    return isNameless ? startNameless(called, eventName, repo) : {};
  }
}
