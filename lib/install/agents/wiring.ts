import { chmodSync, existsSync, statSync } from 'node:fs';
import { relative } from 'node:path';
import type { Scope } from '../../agents/setup.ts';
import { tryGit } from '../../git/run.ts';
import { isWithin, readText, removeFile, replaceFile } from '../../host/files.ts';
import { pathOf } from '../../store/layout.ts';
import { type Clone, isTracked, shown } from '../clone.ts';
import { launcherPath, launcherScript } from '../launcher.ts';
import type { Plan, Step } from '../plan.ts';
import { aboutFile, realPath, requireWritable } from '../user-file.ts';
import { patternFor, planExclude } from './exclude.ts';
import { type Agent, distinct, filesFor, type HookFile, hasHooks, hookFile, wireFile } from './hook-file.ts';
import { isOnPath } from './in-use.ts';

export interface AgentPlan extends Plan {
  /** The agents whose hooks could not be put in place. */
  unwired: Agent[];
}

export function planLauncher(clone: Clone): Step[] {
  const path = launcherPath(clone.commonDir);
  const script = launcherScript(clone.commonDir);
  // A hook runs only a launcher of its own user, and without one needs git-gate on PATH.
  if (readText(path) === script && (statSync(path).uid === process.getuid?.() || isOnPath('git-gate'))) return [];
  aboutFile(clone.commonDir, () => requireWritable(path));
  const apply = (): void => {
    replaceFile(path, script);
    chmodSync(path, 0o755);
    // It holds the last failure of the launcher that this one replaces.
    removeFile(pathOf(clone.commonDir, 'log', 'launcher'));
  };
  return [{ summary: `write ${shown(clone, path)}, which finds Node and git-gate for the hooks`, apply }];
}

/** The file's name in its worktree, behind any links. Nothing if they lead out of it. */
function nameInWorktree({ root, path }: HookFile): string | undefined {
  const real = realPath(path);
  return isWithin(real, root) ? relative(root, real) : undefined;
}

/** Whether a write would change what is committed, or go wherever a committed link points. */
export function isCommitted(file: HookFile): Promise<boolean> {
  return isTracked(file.root, nameInWorktree(file) ?? file.agent.files[file.scope]);
}

function targets(clone: Clone, agent: Agent, scope: Scope, roots: string[]): HookFile[] {
  if (scope !== 'local') return [hookFile(agent, scope, clone.root)];
  // With hooks in the user's settings too, each event would fire twice.
  const user = hookFile(agent, 'user', clone.root);
  return hasHooks(user) ? [user] : roots.flatMap((root) => filesFor(clone, agent, scope, root));
}

/** Why an untracked hook file cannot go where the agent looks for one. */
async function inTheWay(file: HookFile): Promise<string | undefined> {
  const init = `git gate init --agent ${file.agent.name}`;
  // As in a repository of dotfiles. A project's hooks there would act in every repository.
  if (realPath(file.path) === realPath(hookFile(file.agent, 'user', file.root).path)) {
    return `is also your own settings file. Run \`${init} --user\``;
  }
  const instead = `Use your own settings with \`${init} --user\`, or edit that file with \`${init} --shared\``;
  if (await isCommitted(file)) return `is committed, and a change would dirty the tree. ${instead}`;
  // A `.gitignore` outranks info/exclude.
  const rule = existsSync(file.path) ? '' : await ignoreRule(file.root, file.agent.files[file.scope]);
  return rule.startsWith('!') ? `would dirty the tree, because of the ignore rule ${rule}. ${instead}` : undefined;
}

/** Whether a plain `init` would leave this agent without hooks in some worktree. */
export async function needsOtherScope(clone: Clone, agent: Agent): Promise<boolean> {
  for (const file of distinct(targets(clone, agent, 'local', clone.roots)))
    if (!hasHooks(file) && (await inTheWay(file))) return true;
  return false;
}

/** The pattern that decides whether the file is ignored, unless it is in info/exclude. */
async function ignoreRule(root: string, name: string): Promise<string> {
  const { stdout } = await tryGit({ root }, ['check-ignore', '--verbose', '-z', '--stdin'], { input: name });
  const [source = '', , pattern = ''] = stdout.toString().split('\0');
  return source.endsWith('info/exclude') ? '' : pattern;
}

async function commitAdvice(root: string, name: string): Promise<string> {
  const ignored = /^[^!]/.test(await ignoreRule(root, name));
  return `Commit ${name}${ignored ? ', with `git add --force` since it is ignored' : ''}.`;
}

/** The launcher, and the hooks of these agents for these worktrees. */
export async function planAgents(clone: Clone, agents: Agent[], scope: Scope, roots: string[]): Promise<AgentPlan> {
  const plan: AgentPlan = { steps: [], todo: [], unwired: [] };
  const all = agents.flatMap((agent) => targets(clone, agent, scope, roots));
  const hidden: string[] = [];
  const published: string[] = [];
  for (const file of distinct(all)) {
    const { agent } = file;
    const name = file.scope === 'user' ? undefined : nameInWorktree(file);
    if (file.scope === 'shared' && !name) throw new Error(`${file.path}: a link leads out of the worktree`);
    const obstacle = file.scope === 'local' && (await inTheWay(file));
    if (obstacle) {
      if (hasHooks(file) || plan.unwired.includes(agent)) continue;
      plan.unwired.push(agent);
      plan.todo.push(`${agent.title} is not set up: ${shown(clone, file.path)} ${obstacle}.`);
      continue;
    }
    // Hooks that are there already, in the user's settings, are changed only by `--user`.
    const steps = file.scope === scope ? wireFile(clone, file) : [];
    plan.steps.push(...steps);
    if (!name) continue;
    if (scope === 'shared') {
      published.push(patternFor(name));
      if (steps.length > 0 || !(await isCommitted(file))) plan.todo.push(await commitAdvice(file.root, name));
    } else if (!existsSync(file.path)) {
      // A file that the user made stays as visible as it was.
      hidden.push(patternFor(name));
    }
  }
  // First, so that no hook file ever shows as uncommitted work.
  plan.steps.unshift(
    ...planLauncher(clone),
    ...planExclude(clone, (old) => [...old.filter((line) => !published.includes(line)), ...hidden]),
  );
  return plan;
}
