import { type Config, loadConfig } from '../config/load-config.ts';
import type { Report } from '../debt/inherited-debt.ts';
import type { Repo } from '../git/repo.ts';
import { SECOND } from '../host/units.ts';
import { runWorker, workersDone } from './workers.ts';

// What follows once an end has recorded its debt: `gate.cleanAtEnd`, and the wait for publishing.

/** `init` gives an end hook 10 seconds, which Codex cuts to 3. Claude Code kills the workers of a hook that overruns. */
const endLimitOf = (agent: string): number => (agent === 'codex' ? 2.6 : 9) * SECOND;

export function wantsCleaning({ cleanAtEnd }: Config, { here, elsewhere }: Report): boolean {
  const findings = cleanAtEnd ? [here, ...elsewhere].flatMap((marker) => marker.findings) : [];
  return findings.some(({ check }) => check === 'processes' || check === 'containers');
}

/**
 * Hands a worker what an end hook has no time for: ending processes, or everything if the checks are not `done`.
 * Under `always` the hook stays for as long as it may, because a container stops when its agent exits.
 */
export async function afterEndHook(
  session: string,
  agent: string,
  repo: Repo,
  done?: { config: Config; report: Report },
): Promise<void> {
  if (!done || wantsCleaning(done.config, done.report)) runWorker(['end', '--session', session], repo.root);
  const { publish } = done?.config ?? (await loadConfig(repo));
  if (publish === 'always') await workersDone(endLimitOf(agent) - process.uptime() * SECOND);
}
