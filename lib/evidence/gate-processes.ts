import { sleep } from '../host/async.ts';
import { CHILD_VARIABLE } from '../host/exec.ts';
import type { Proc } from '../host/platform.ts';
import { findProcess, keyOf } from '../host/processes.ts';
import { SECOND } from '../host/units.ts';

// The gate's hooks run under the agent and carry its tags, and many may be running while a session is judged.

/** Paths may hold spaces, so a path is taken to run on until a word that begins with a dash or a slash. */
const PATH = '(?:(?! [-/]).)*?';
/** The CLI or the launcher as the program that runs, or git on its way there. The group is the subcommand. */
const GATE_COMMAND = new RegExp(
  `^(?:${PATH}\\b(?:node|sh) |\\S*/env node )?(?:${PATH}/)?(?:git[ -]gate|gate-hook --)(?: (\\S+)|$)`,
);
/** The shell that an agent starts for a hook, which reads the launcher or calls the CLI and does nothing else. */
const HOOK_SHELL = /\. "\$g\/gate-hook"|^\S+ -l?c \S*git-gate hook \w+ \w+$/;

function subcommandOf(proc: Proc): string | undefined {
  const command = proc.command().slice(0, 4096);
  if (!command.includes('gate')) return undefined;
  if (HOOK_SHELL.test(command)) return 'hook';
  const match = /^(node|git|gate-hook$|env$|MainThread$|sh$)/.test(proc.name) ? GATE_COMMAND.exec(command) : null;
  return match ? (match[1] ?? '') : undefined;
}

/** Whether it is the gate itself, in any clone. */
export const isGate = (proc: Proc): boolean => subcommandOf(proc) !== undefined;

/** Whether the gate started it as a helper. */
export const isGateChild = (proc: Proc): boolean => proc.environment().includes(`${CHILD_VARIABLE}=1`);

/**
 * Whether the first process of a lineage is the gate's. A child that has only just been forked has no marks of its own
 * yet, so its ancestors count too, up to a command that launches an agent.
 */
export function belongsToGate(chain: Proc[]): boolean {
  const nearest = chain.find((link) => isGate(link) || isGateChild(link));
  return nearest !== undefined && (nearest === chain[0] || !/^(run|resume)$/.test(subcommandOf(nearest) ?? ''));
}

/** On a busy machine, a process may take this long to begin its program or to exit. */
const IN_PASSING = SECOND;

/**
 * A process shows no command and no environment while it begins its program or exits. If its parent has gone, nothing
 * then tells that it is the gate's own. So one that showed none is looked at again, until it does or has gone.
 */
export async function wasPassing(proc: Proc): Promise<boolean> {
  if (proc.command() && proc.environment().some(Boolean)) return false;
  for (let waited = 0; waited < IN_PASSING; waited = 2 * waited + 1) {
    const now = await findProcess(proc.pid);
    if (!now || keyOf(now) !== keyOf(proc)) return true;
    if (now.command()) return isGate(now) || isGateChild(now);
    await sleep(waited + 1);
  }
  return false;
}
