import { statSync } from 'node:fs';
import { listNames, overwrite } from '../host/files.ts';
import { privateDir } from './layout.ts';

// One file for each agent and kind of event, and for each of git's hooks. The launcher touches the same files for the events that it skips.

export function markFired(commonDir: string, agent: string, kind: string): void {
  try {
    overwrite(privateDir(commonDir, 'fired', `${agent}.${kind}`), '\n');
  } catch {
    // The hook's real work may still be possible.
  }
}

/** When each of an agent's hooks last fired, by kind of event. */
export function lastFired(commonDir: string, agent: string): Map<string, number> {
  const names = listNames(privateDir(commonDir, 'fired')).filter((name) => name.startsWith(`${agent}.`));
  return new Map(
    names.map((name) => [name.slice(agent.length + 1), statSync(privateDir(commonDir, 'fired', name)).mtimeMs]),
  );
}
