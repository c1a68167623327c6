import { statSync } from 'node:fs';
import { FETCHED_LEDGERS } from '../git/refs.ts';
import { ifPresent, listNames } from '../host/files.ts';
import { markFired } from './fired.ts';
import { pathOf } from './layout.ts';

/** For a fetch of the gate's own, which leaves FETCH_HEAD alone. */
export function recordFetch(commonDir: string): void {
  markFired(commonDir, 'gate', 'fetch');
}

const fetchHeads = (commonDir: string): string[] => [
  'FETCH_HEAD',
  ...listNames(`${commonDir}/worktrees`).map((name) => `worktrees/${name}/FETCH_HEAD`),
];

function latest(commonDir: string, traces: string[]): number | undefined {
  const times = traces.flatMap((trace) => {
    const file = ifPresent(() => statSync(`${commonDir}/${trace}`, { throwIfNoEntry: false }));
    // A fetch that fails leaves FETCH_HEAD empty.
    return file?.size ? Math.round(file.mtimeMs) : [];
  });
  return times.length > 0 ? Math.max(...times) : undefined;
}

/** When git last fetched in any worktree, not counting the gate's own fetches of the ledger. */
export function lastPlainFetch(commonDir: string): number | undefined {
  return latest(commonDir, fetchHeads(commonDir));
}

/** When the clone last fetched anything, by the files that this leaves and by those in `more`. */
export function lastContact(commonDir: string, ...more: string[]): number | undefined {
  return latest(commonDir, [pathOf('.', 'stamp', 'gate.fetch'), ...fetchHeads(commonDir), ...more]);
}

/** When the clone last heard from a remote. `git clone` itself brings no notes. */
export function lastFetch(commonDir: string, remote: string): { at?: number; onlyCloned: boolean } {
  const fetched = lastContact(commonDir, `${FETCHED_LEDGERS}/${remote}/gate`);
  const at = fetched ?? latest(commonDir, [`logs/refs/remotes/${remote}/HEAD`]);
  return { at, onlyCloned: at !== fetched };
}
