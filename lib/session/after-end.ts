import type { Workspace } from '../config/workspace.ts';
import type { Report } from '../debt/inherited-debt.ts';
import { startWorker } from '../host/self.ts';

// What follows once an end has recorded its debt: `gate.cleanAtEnd`, then publishing.

export function wantsCleaning({ config }: Workspace, { here, elsewhere }: Report): boolean {
  const findings = config.cleanAtEnd ? [here, ...elsewhere].flatMap((marker) => marker.findings) : [];
  return findings.some(({ check }) => check === 'processes' || check === 'containers');
}

export function publishLater({ config, repo }: Workspace): void {
  if (config.publish === 'always') startWorker(['worker', 'publish'], repo.root);
}

/** For a hook, which cannot wait for processes to end. */
export function afterEndHook(workspace: Workspace, session: string, report: Report): void {
  if (wantsCleaning(workspace, report)) startWorker(['worker', 'end', '--session', session], workspace.repo.root);
  else publishLater(workspace);
}
