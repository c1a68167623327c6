import { existsSync, realpathSync } from 'node:fs';
import type { Adapter } from '../agents/adapter.ts';
import type { Repo } from '../git/repo.ts';
import { messageOf } from '../host/errors.ts';
import { type Agent, launchContextOf, loadAgent, reaches } from './agents/hook-file.ts';
import { obstaclesAt } from './agents/obstacles.ts';
import { planAgents, planLauncher } from './agents/wiring.ts';
import { type Clone, cloneOf } from './clone.ts';
import { withInstallLock } from './install-lock.ts';
import { launcherPath } from './launcher.ts';

export interface Launch {
  args: string[];
  /** For the user: what was written, and what will keep the session from being gated. */
  notes: string[];
}

async function wire(clone: Clone, agent: Agent, directory: string): Promise<string[]> {
  const isReached = (): boolean => reaches(clone, agent, clone.root, directory);
  if (isReached() && planLauncher(clone).length === 0) return [];
  return withInstallLock(clone, async () => {
    const { steps, todo } = await planAgents(clone, isReached() ? [] : [agent], 'local', [clone.root]);
    const isNew = todo.length === 0 && !(isReached() && existsSync(launcherPath(clone.commonDir))) && steps.length > 0;
    for (const step of steps) await step.apply();
    return [...(isNew ? [`set up ${agent.title}'s hooks here. \`git gate uninstall\` removes them.`] : []), ...todo];
  });
}

/** Gets a worktree ready for `run`. Whatever fails here, the agent is still launched, and judged when it exits. */
export async function prepareLaunch(repo: Repo, adapter: Adapter, args: string[], cwd: string): Promise<Launch> {
  const [clone, agent] = await Promise.all([cloneOf(repo), loadAgent(adapter)]);
  const directory = realpathSync(cwd);
  const notes = await wire(clone, agent, directory).catch((error) => [
    `${agent.title}'s hooks could not be set up: ${messageOf(error)}.`,
  ]);
  const context = { ...launchContextOf(clone, agent, clone.root, directory), args };
  const launch = agent.launch?.(context);
  const warnings = [
    ...obstaclesAt(clone, agent, context).map(({ finding, fix }) => `${finding}. ${fix}`),
    ...(agent.hookless ?? []).filter((flag) => args.includes(flag)).map((flag) => `${flag} turns its hooks off.`),
    ...(launch?.warnings ?? []),
  ];
  return { args: launch?.args ?? args, notes: [...notes, ...warnings.map((text) => `${agent.title}: ${text}`)] };
}
