import { statSync } from 'node:fs';
import { listNames, writeText } from '../host/files.ts';
import { privateDir } from '../host/private-dir.ts';
import type { EventKind } from '../session/event.ts';

// One file for each agent and kind of event. The launcher touches the same files for the events that it skips.

export function markFired(commonDir: string, agent: string, kind: EventKind): void {
  try {
    writeText(privateDir(commonDir, 'fired', `${agent}.${kind}`), '\n');
  } catch {
    // The hook's real work may still be possible.
  }
}

/** When each of an agent's hooks last fired, by kind of event. */
export function lastFired(commonDir: string, agent: string): Map<EventKind, number> {
  const names = listNames(privateDir(commonDir, 'fired')).filter((name) => name.startsWith(`${agent}.`));
  return new Map(
    names.map((name) => [
      name.slice(agent.length + 1) as EventKind,
      statSync(privateDir(commonDir, 'fired', name)).mtimeMs,
    ]),
  );
}
