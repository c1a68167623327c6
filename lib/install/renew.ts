import { findRepo } from '../git/repo.ts';
import { logError } from '../store/error-log.ts';
import { distinct, filesFor, hasHooks, wireFile } from './agents/hook-file.ts';
import { allAgents } from './agents/in-use.ts';
import { isCommitted, planLauncher } from './agents/wiring.ts';
import { type Clone, cloneOf } from './clone.ts';
import { planScriptRenewal } from './git-hooks/chain.ts';
import type { Step } from './plan.ts';
import { readUserFile } from './user-file.ts';

/** Format 1 allowed an agent every `declare`, which would now let it run `gate.verify` without permission. */
async function planRuleRenewal(clone: Clone): Promise<Step[]> {
  const agents = (await allAgents()).filter(({ format }) => 'allow' in format);
  const files = agents.flatMap((agent) =>
    (['local', 'user'] as const).flatMap((scope) => filesFor(clone, agent, scope, clone.root)),
  );
  const steps: Step[] = [];
  for (const file of distinct(files).filter((it) => hasHooks(it) && readUserFile(it.path)?.includes(' declare *)')))
    if (file.scope === 'user' || !(await isCommitted(file))) steps.push(...wireFile(clone, file));
  return steps;
}

/** After an upgrade, brings what `init` installed in this clone up to date, so that nobody has to run it again. */
export async function renewInstall(directory: string): Promise<void> {
  const repo = findRepo(directory);
  if (!repo) return;
  try {
    const clone = await cloneOf(repo);
    for (const step of [...planScriptRenewal(repo), ...planLauncher(clone)]) await step.apply();
    for (const step of await planRuleRenewal(clone)) await step.apply();
  } catch (error) {
    logError(repo.commonDir, 'upgrade', error);
  }
}
