import { findRepo, type Repo } from '../git/repo.ts';
import { trace, traceTo } from '../host/trace.ts';
import { formatSize } from '../host/units.ts';
import type { Hook } from '../session/hook.ts';
import { onHook } from '../session/on-hook.ts';
import { KEPT_BYTES } from '../store/deferred-events.ts';
import { logError } from '../store/error-log.ts';
import { markFired } from '../store/fired.ts';
import { pathOf } from '../store/layout.ts';
import { openStore } from '../store/open-store.ts';
import { readRecord } from '../store/records.ts';
import type { Adapter, Payload } from './adapter.ts';
import { ADAPTERS } from './list.ts';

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

function launchDirectory({ launchVariable = '' }: Adapter): string | undefined {
  return process.env[LAUNCHED_IN] || process.env[launchVariable];
}

/**
 * The worktree that a hook is about. The payload's directory follows the agent's `cd`, so it counts only at a start,
 * and only within the clone that the agent was launched in or that already knows the session.
 */
async function repoFor(adapter: Adapter, event: Hook): Promise<Repo | undefined> {
  const launch = launchDirectory(adapter);
  const [launched, current] = [launch, event.cwd ?? '.'].map((directory) =>
    directory ? findRepo(directory) : undefined,
  );
  if (!launched) return current ?? (event.kind === 'start' ? undefined : findRepo('.'));
  if (!current) return launched;
  if (current.commonDir === launched.commonDir) return event.kind === 'start' ? current : launched;
  return readRecord(await openStore(current, 'read'), 'session', event.id) ? current : launched;
}

/** One hook call. Whatever goes wrong is logged, and the agent hears nothing of it. */
export async function handleHook(called: Adapter, eventName: string, input: Buffer): Promise<HookOutput> {
  let repo: Repo | undefined;
  traceTo();
  try {
    const payload = parsePayload(input);
    // Some agents run Claude Code's hook file too.
    const adapter = ADAPTERS.find((candidate) => candidate.recognises?.(payload, called.name)) ?? called;
    const kind = Object.hasOwn(called.events, eventName) ? called.events[eventName] : undefined;
    if (!kind) return {};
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
      wired: LAUNCHED_IN in process.env,
    });
    if (!reply.block) return { stdout: adapter.reply(kind, eventName, reply) };
    return {
      stdout: adapter.block?.(reply.block) ?? { decision: 'block', reason: reply.block },
      stderr: adapter.blocksByExitCode ? reply.block : undefined,
    };
  } catch (error) {
    const commonDir = (repo ?? findRepo(launchDirectory(called) ?? '.'))?.commonDir;
    if (commonDir) logError(commonDir, `${called.name} ${eventName}`, error);
    return {};
  }
}
