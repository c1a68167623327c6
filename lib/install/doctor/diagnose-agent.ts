import type { Obstacle } from '../../agents/setup.ts';
import { messageOf } from '../../host/errors.ts';
import { exec } from '../../host/exec.ts';
import { counted, quoted, shellWord } from '../../host/text.ts';
import { formatAge, SECOND } from '../../host/units.ts';
import { lastFired } from '../../store/fired.ts';
import {
  type Agent,
  everyFile,
  type HookFile,
  hasHooks,
  launchContextOf,
  receiptOf,
  stateOf,
  weakened,
} from '../agents/hook-file.ts';
import { isInUse } from '../agents/in-use.ts';
import { obstaclesAt } from '../agents/obstacles.ts';
import { isCommitted, needsOtherScope } from '../agents/wiring.ts';
import { type Clone, shown } from '../clone.ts';
import type { Diagnosis } from '../plan.ts';

type Line = Omit<Diagnosis, 'subject'>;

/** Most sessions give no cause for these, so that one has never fired says nothing. */
const OCCASIONAL: string[] = ['permission', 'interrupt', 'error'];

export interface AgentHealth {
  agent: string;
  configured: boolean;
  /** By kind of event: an ISO time, or null for never. */
  lastFired: Record<string, string | null>;
  diagnoses: Diagnosis[];
}

/** The command that gives an agent hooks in every worktree, also where its project file is committed. */
export async function setUpCommand(clone: Clone, agent: Agent): Promise<string> {
  return `\`git gate init --agent ${agent.name}${(await needsOtherScope(clone, agent)) ? ' --user' : ''}\``;
}

/** The command that brings this file up to date. `--shared` writes only in the worktree that it is run in. */
async function rewriteCommand(clone: Clone, file: HookFile): Promise<string> {
  const { agent, scope, root } = file;
  const shared = scope === 'shared' || (scope === 'local' && (await isCommitted(file)));
  const git = shared && root !== clone.root ? `git -C ${shellWord(root)}` : 'git';
  return `\`${git} gate init --agent ${agent.name}${shared ? ' --shared' : scope === 'user' ? ' --user' : ''}\``;
}

function some(paths: string[]): string {
  return paths.slice(0, 3).join(', ') + (paths.length > 3 ? ` and ${paths.length - 3} more` : '');
}

async function fileProblems(clone: Clone, file: HookFile): Promise<Obstacle[]> {
  const name = shown(clone, file.path);
  try {
    const state = stateOf(file);
    if (state === 'absent') return [];
    const edited = weakened(file);
    if (state === 'stale') {
      return [
        { finding: `${name} lacks some hooks, or has old ones`, fix: `Run ${await rewriteCommand(clone, file)}.` },
      ];
    }
    return edited.length === 0
      ? []
      : [
          {
            finding: `in ${name}, a matcher, async or a short timeout holds back ${edited.join(', ')}`,
            fix: `Delete those entries and run ${await rewriteCommand(clone, file)}.`,
          },
        ];
  } catch (error) {
    return [{ finding: messageOf(error), fix: 'Mend the file. Until then none of its hooks run.' }];
  }
}

async function reach(clone: Clone, agent: Agent, directory: string): Promise<Line[]> {
  const contexts = clone.roots.map((root) => launchContextOf(clone, agent, root));
  const missed = contexts.filter(({ files }) => Object.keys(files).length === 0).map(({ root }) => root);
  const here = clone.roots.includes(clone.root) ? [launchContextOf(clone, agent, clone.root, directory)] : [];
  const obstacles = [...here, ...contexts].flatMap((context) =>
    obstaclesAt(clone, agent, context).map((obstacle) => ({ ...obstacle, root: context.root })),
  );
  const grouped = [...new Set(obstacles.map(({ finding }) => finding))].map((finding) => {
    const alike = obstacles.filter((obstacle) => obstacle.finding === finding);
    const others = alike.filter(({ root, fix }) => root !== alike[0]?.root && fix !== alike[0]?.fix);
    const roots = [...new Set(others.map(({ root }) => root))];
    return { finding, fix: `${alike[0]?.fix}${roots.length > 0 ? ` Likewise in ${some(roots)}.` : ''}` };
  });
  const scopes = Object.keys(here[0]?.files ?? {});
  const topOnly = scopes.length > 0 && scopes.every((scope) => agent.topOnly?.some((only) => only === scope));
  return [
    missed.length > 0
      ? { finding: `its hooks do not reach ${some(missed)}`, fix: `Run ${await setUpCommand(clone, agent)}.` }
      : {
          finding: `its hooks reach ${counted(contexts.length, 'worktree')}${topOnly ? ', if it is started at the top' : ''}`,
        },
    ...grouped,
  ];
}

/** Any text before a hook's JSON cancels its reply, and a shell's startup files can print some. */
async function banner(agent: Agent): Promise<Line[]> {
  const shell = agent.usesOwnShell ? process.env.SHELL : agent.shell;
  if (!shell) return [];
  const printed = await exec(shell, ['-c', 'true'], { timeout: 10 * SECOND }).then(
    ({ stdout }) => stdout.toString().trim(),
    () => '',
  );
  const fix = 'Make its startup files print only in an interactive shell.';
  return printed ? [{ finding: `${shell} prints ${quoted(printed, 60)} before each hook's reply`, fix }] : [];
}

export async function diagnoseAgent(clone: Clone, agent: Agent, directory: string): Promise<AgentHealth> {
  const files = everyFile(clone, agent);
  const broken = (await Promise.all(files.map((file) => fileProblems(clone, file)))).flat();
  const wired = files.filter(hasHooks);
  const configured = wired.length + broken.length > 0 || files.some((file) => receiptOf(clone, file));
  const fired = lastFired(clone.commonDir, agent.name);
  const kinds = [...new Set(Object.values(agent.events))];
  const times = kinds.map((kind) => [kind, fired.get(kind)] as const);

  const lines: Line[] = [];
  if (wired.length > 0) lines.push({ finding: `configured in ${some(wired.map(({ path }) => shown(clone, path)))}` });
  // What a broken file would reach can be told only once it is mended.
  if (broken.length > 0) lines.push(...broken);
  else if (configured) lines.push(...(await reach(clone, agent, directory)), ...(await banner(agent)));
  else if (isInUse(clone, agent))
    lines.push({ finding: `found here, but not set up. ${await setUpCommand(clone, agent)} would do it` });
  if (fired.size > 0) {
    const ages = times
      .filter(([kind, at]) => at !== undefined || !OCCASIONAL.includes(kind))
      .map(([kind, at]) => `${kind} ${at === undefined ? 'never' : formatAge(at)}`);
    lines.push({ finding: `last fired: ${ages.join(', ')}` });
  } else if (configured) {
    const causes = [agent.hookless && `${agent.hookless.join(' or ')} would turn them off`, agent.unseen];
    const finding = ['no hook has fired yet: start a new session, then look here again', ...causes.filter(Boolean)];
    lines.push({ finding: finding.join('. ') });
  }
  return {
    agent: agent.name,
    configured,
    lastFired: Object.fromEntries(times.map(([kind, at]) => [kind, at ? new Date(at).toISOString() : null])),
    diagnoses: lines.map((line) => ({ subject: agent.title, ...line })),
  };
}
