import { statSync } from 'node:fs';
import type { Sighting } from '../evidence/activity.ts';
import { sightingReader } from '../evidence/sightings.ts';
import { processStart } from '../host/self.ts';
import { fileClock } from '../store/fired.ts';
import type { Store } from '../store/records.ts';
import type { Session } from '../store/schemas.ts';
import type { TurnEvent } from './events.ts';
import { declares } from './gate-command.ts';
import type { Hook } from './hook.ts';
import { BLOCK_PREFIX } from './messages.ts';

function sizeOf(path: string | undefined): number | undefined {
  try {
    return path ? statSync(path).size : undefined;
  } catch {
    // The stop is gated all the same.
    return undefined;
  }
}

/** The hook that is firing now, read for the timeline just as a deferred one is. */
export function sightingOf(store: Store, session: Session, hook: Hook, payload: string): Sighting {
  // While its ask-the-user tool waits, the agent does no work.
  const kind = hook.asksUser ? 'question' : hook.kind;
  const sighting = sightingReader(store, session)({ kind, at: fileClock(store), payload });
  return { ...sighting, hasTasks: sighting.hasTasks || hook.hasTasks };
}

/** The event for a hook between a start and an end. */
export function turnEvent(hook: Hook, sighting: Sighting): TurnEvent {
  const { kind, asksUser, question, cause, prompt = '', command = '', fingerprint = '' } = hook;
  const common = { sighting, subagent: hook.subagent };
  switch (kind) {
    case 'prompt':
      return { ...common, kind, echo: prompt.includes(BLOCK_PREFIX) };
    case 'tool':
      return { ...common, kind, asksUser, question, declares: declares(command) };
    case 'permission':
      return { ...common, kind, question };
    case 'result':
      return { ...common, kind };
    case 'stop':
      return {
        ...common,
        kind,
        fingerprint,
        progress: hook.logsHooks ? undefined : sizeOf(hook.transcript),
        firedAt: processStart(),
        at: Date.now(),
      };
    default:
      return kind === 'error' ? { ...common, kind, cause } : { ...common, kind: 'interrupt' };
  }
}
