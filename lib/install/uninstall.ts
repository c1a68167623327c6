import { existsSync } from 'node:fs';
import type { Repo } from '../git/repo.ts';
import { messageOf } from '../host/errors.ts';
import { removeFile } from '../host/files.ts';
import { planExclude } from './agents/exclude.ts';
import { everyFile, type HookFile, receiptOf, stateOf, unwireFile } from './agents/hook-file.ts';
import { allAgents } from './agents/in-use.ts';
import { isCommitted } from './agents/wiring.ts';
import { type Clone, cloneOf, shown } from './clone.ts';
import { planGitUnwiring } from './git-hooks/wiring.ts';
import { planUngovern } from './govern.ts';
import { launcherPath } from './launcher.ts';
import type { Plan, Step } from './plan.ts';
import { receiptPath } from './receipt.ts';
import { removeUserFile } from './user-file.ts';

/** Committed hooks and the user's own serve other clones too. They go if this clone put them there, or on request. */
export interface UninstallOptions {
  shared: boolean;
  user: boolean;
}

export interface UninstallPlan extends Plan {
  /** Whether a file keeps its hooks because it could not be edited. */
  incomplete: boolean;
}

async function planFile(clone: Clone, file: HookFile, { shared, user }: UninstallOptions): Promise<Plan> {
  if (stateOf(file) === 'absent') return { steps: [], todo: [] };
  const name = shown(clone, file.path);
  const ownWork = receiptOf(clone, file) !== undefined;
  const remove = (...todo: string[]): Plan => ({ steps: unwireFile(clone, file), todo });
  const keep = (...todo: string[]): Plan => ({ steps: [], todo });
  if (file.scope === 'user') {
    return ownWork || user
      ? remove(`If other repositories relied on ${name}, run \`git gate init\` in them.`)
      : keep(`${name} keeps its hooks, which no longer act here. \`git gate uninstall --user\` removes them.`);
  }
  if (!(await isCommitted(file))) return remove();
  if (ownWork || (shared && file.root === clone.root))
    return remove(`If the hooks in ${name} were committed, commit this too.`);
  return file.root === clone.root
    ? keep(
        `${name} is committed and keeps its hooks, which act while git-gate is on PATH. \`git gate uninstall --shared\` removes them, and GIT_GATE=0 turns them off.`,
      )
    : keep();
}

export async function planUninstall(repo: Repo, options: UninstallOptions): Promise<UninstallPlan> {
  const [clone, agents, gitWiring] = await Promise.all([cloneOf(repo), allAgents(), planGitUnwiring(repo)]);
  const made = (file: HookFile): number => receiptOf(clone, file)?.directories ?? 0;
  // A directory can go only after the files that came later.
  const files = agents.flatMap((agent) => everyFile(clone, agent)).sort((a, b) => made(a) - made(b));
  let incomplete = false;
  const plans: Plan[] = [];
  for (const file of files) {
    plans.push(
      await planFile(clone, file, options).catch((error) => {
        incomplete = true;
        return { steps: [], todo: [`${messageOf(error)}. Mend that, then run \`git gate uninstall\` again.`] };
      }),
    );
  }

  const removal = (path: string, apply: () => void): Step[] =>
    existsSync(path) ? [{ summary: `remove ${shown(clone, path)}`, apply }] : [];
  const [launcher, receipt] = [launcherPath(clone.commonDir), receiptPath(clone.commonDir)];
  return {
    steps: [
      ...plans.flatMap(({ steps }) => steps),
      ...(await planUngovern(clone)),
      ...gitWiring.steps,
      ...removal(launcher, () => removeFile(launcher)),
      // A second attempt needs both.
      ...(incomplete ? [] : [...planExclude(clone, () => []), ...removal(receipt, () => removeUserFile(receipt, 1))]),
    ],
    todo: [...plans, gitWiring].flatMap(({ todo }) => todo),
    incomplete,
  };
}
