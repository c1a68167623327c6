import { statSync } from 'node:fs';
import { listNames, overwrite } from '../host/files.ts';
import { pathOf } from './layout.ts';
import type { Store } from './records.ts';

// One stamp for each agent and kind of event, for each of git's hooks, and for the gate's own `init` and fetch.
// The launcher touches the same files for the hooks that it defers.

export function markFired(commonDir: string, source: string, kind: string): void {
  try {
    overwrite(pathOf(commonDir, 'stamp', `${source}.${kind}`), '\n');
  } catch {
    // The hook's real work may still be possible.
  }
}

/** When each of an agent's hooks last fired, by kind of event. */
export function lastFired(commonDir: string, source: string): Map<string, number> {
  const names = listNames(pathOf(commonDir, 'stamp')).filter((name) => name.startsWith(`${source}.`));
  return new Map(
    names.map((name) => [name.slice(source.length + 1), statSync(pathOf(commonDir, 'stamp', name)).mtimeMs]),
  );
}

/** Now, by the clock that stamps files. */
export function fileClock({ commonDir, disk }: Store): number {
  return disk.touch(pathOf(commonDir, 'stamp', 'gate.clock'));
}
