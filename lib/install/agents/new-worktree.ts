import type { Repo } from '../../git/repo.ts';
import { cloneOf } from '../clone.ts';
import { withInstallLock } from '../install-lock.ts';
import { hasHooks, hookFile, reaches } from './hook-file.ts';
import { allAgents } from './in-use.ts';
import { planAgents } from './wiring.ts';

/** Gives this worktree the hook files of each agent that has them in another. Returns what the user must still do. */
export async function wireNewWorktree(repo: Repo): Promise<string[]> {
  const [clone, agents] = await Promise.all([cloneOf(repo), allAgents()]);
  const missing = agents.filter(
    (agent) =>
      !reaches(clone, agent, clone.root) && clone.roots.some((root) => hasHooks(hookFile(agent, 'local', root))),
  );
  if (missing.length === 0) return [];
  return withInstallLock(clone, async () => {
    const { steps, todo } = await planAgents(clone, missing, 'local', [clone.root]);
    for (const step of steps) await step.apply();
    return todo;
  });
}
