import { findRepo } from '../git/repo.ts';
import { logError } from '../store/error-log.ts';
import { planLauncher } from './agents/wiring.ts';
import { cloneOf } from './clone.ts';
import { planScriptRenewal } from './git-hooks/chain.ts';

/** After an upgrade, brings what `init` installed in this clone up to date, so that nobody has to run it again. */
export async function renewInstall(directory: string): Promise<void> {
  const repo = findRepo(directory);
  if (!repo) return;
  try {
    for (const step of [...planScriptRenewal(repo), ...planLauncher(await cloneOf(repo))]) await step.apply();
  } catch (error) {
    logError(repo.commonDir, 'upgrade', error);
  }
}
