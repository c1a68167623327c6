import { ADAPTERS, adapterNamed } from '../agents/list.ts';
import type { Scope } from '../agents/setup.ts';
import { type Config, loadConfig } from '../config/load-config.ts';
import type { Repo } from '../git/repo.ts';
import { messageOf } from '../host/errors.ts';
import { shellWord } from '../host/text.ts';
import { fetchLedgerOnce } from '../sharing/first-fetch.ts';
import { launchContextOf, loadAgent } from './agents/hook-file.ts';
import { allAgents, isInUse } from './agents/in-use.ts';
import { obstaclesAt } from './agents/obstacles.ts';
import { planAgents } from './agents/wiring.ts';
import { cloneOf } from './clone.ts';
import { planGitWiring } from './git-hooks/wiring.ts';
import { planGovern } from './govern.ts';
import type { Plan } from './plan.ts';
import { testCommand } from './test-command.ts';

export interface InitOptions {
  /** Absent for those that are in use here. */
  names?: string[];
  scope: Scope;
  /** Absent to leave it as it is. */
  govern?: boolean;
}

export interface InitPlan extends Plan {
  /** Whether an agent that was asked for by name is left without hooks. */
  incomplete: boolean;
  /** What keeps the hooks from firing once the steps are done, such as trust that only the user can give. */
  obstacles(): string[];
  /** Brings the team's ledger, if the clone has none yet. Returns why it could not. */
  fetchLedger(): Promise<string[]>;
}

function verifyAdvice(repo: Repo, { verify, bare }: Config): string[] {
  const command = !verify && !bare && testCommand(repo.root);
  const line = command && `git config gate.verify ${shellWord(command)}`;
  return line ? [`If work should count as ready only when the tests pass, run \`${line}\`.`] : [];
}

export async function planInit(repo: Repo, { names, scope, govern }: InitOptions): Promise<InitPlan> {
  const [clone, config] = await Promise.all([cloneOf(repo), loadConfig(repo)]);
  if (scope === 'shared' && config.bare) throw new Error('--shared writes files to commit. Run it in a worktree.');
  const agents = names
    ? await Promise.all([...new Set(names.map(adapterNamed))].map(loadAgent))
    : (await allAgents()).filter((agent) => isInUse(clone, agent));
  const hooks = await planAgents(clone, agents, scope, clone.roots).catch((error) => {
    throw new Error(`${messageOf(error)}. Nothing was changed. Mend that, then run \`git gate init\` again.`);
  });
  const gitWiring = await planGitWiring(repo, config.remote);
  const noAgent = `No agent was found. Name yours with \`git gate init --agent NAME\`: ${ADAPTERS.map(({ name }) => name).join(', ')}.`;
  const root = config.bare ? clone.roots[0] : clone.root;

  return {
    steps: [...hooks.steps, ...gitWiring.steps, ...(govern === undefined ? [] : await planGovern(clone, govern))],
    todo: [
      ...(agents.length === 0 ? [noAgent] : []),
      ...hooks.todo,
      ...gitWiring.todo,
      ...config.problems,
      ...verifyAdvice(repo, config),
    ],
    incomplete: names !== undefined && hooks.unwired.length > 0,
    fetchLedger: () => fetchLedgerOnce(repo, config.remote),
    obstacles: () =>
      agents.flatMap((agent) =>
        root && !hooks.unwired.includes(agent)
          ? obstaclesAt(clone, agent, launchContextOf(clone, agent, root)).map(
              ({ finding, fix }) => `${agent.title}: ${finding}. ${fix}`,
            )
          : [],
      ),
  };
}
