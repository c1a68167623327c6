import { join } from 'node:path';
import type { Adapter } from '../../agents/adapter.ts';
import { isGateCommand, type LaunchContext, type Scope, type Setup } from '../../agents/setup.ts';
import { cliCommand } from '../../host/self.ts';
import { type Clone, shown } from '../clone.ts';
import { hookCommand } from '../launcher.ts';
import type { Step } from '../plan.ts';
import { type FileReceipt, readReceipt, receiptKey, updateReceipt } from '../receipt.ts';
import * as files from '../user-file.ts';
import { lookUp } from './look-up.ts';
import { gateCommands, isWeakened, NO_ORIGINAL, originalOf, type Wanted, withGate, withoutGate } from './settings.ts';

export type Agent = Adapter & Setup;

const SCOPES: Scope[] = ['local', 'shared', 'user'];
/** A start runs the suite, and a stop may run the nudge. */
const TIMEOUT_SECONDS = 60;
const END_TIMEOUT_SECONDS = 10;

export async function loadAgent(adapter: Adapter): Promise<Agent> {
  return { ...adapter, ...(await adapter.load()).setup };
}

/** One of the files that an agent reads its hooks from. */
export interface HookFile {
  agent: Agent;
  scope: Scope;
  /** The worktree that it lies in, or the agent's home. */
  root: string;
  path: string;
}

export function hookFile(agent: Agent, scope: Scope, worktree: string): HookFile {
  const root = scope === 'user' ? agent.home() : worktree;
  return { agent, scope, root, path: join(root, agent.files[scope]) };
}

/** The files that must all hold the hooks for them to fire in a worktree. The agent runs those of the first. */
export function filesFor(clone: Clone, agent: Agent, scope: Scope, root: string): HookFile[] {
  const { main = root } = clone;
  const rule = main === root ? undefined : agent.fromMain?.[scope];
  return (rule === 'both' ? [main, root] : [rule ? main : root]).map((at) => hookFile(agent, scope, at));
}

/** Each file that may hold an agent's hooks for this clone, once. One that has two scopes counts as the first. */
export function everyFile(clone: Clone, agent: Agent): HookFile[] {
  const inWorktrees = (scope: Scope): HookFile[] => clone.roots.map((root) => hookFile(agent, scope, root));
  return distinct([hookFile(agent, 'user', clone.root), ...inWorktrees('local'), ...inWorktrees('shared')]);
}

/** Worktrees may share one settings directory through a link. */
export function distinct(all: HookFile[]): HookFile[] {
  const paths = all.map(({ path }) => files.realPath(path));
  return all.filter((_, index) => paths.indexOf(paths[index] ?? '') === index);
}

/** Where no installed version is found, a file that has the gate's hooks stays as it is, and a new one gets every event. */
function wantsRecent({ agent, scope, path }: HookFile, event: string): boolean {
  if (scope === 'shared') return false;
  const isKnown = agent.recent?.areKnown();
  if (isKnown !== undefined) return isKnown;
  const installed = gateCommands(files.readUserFile(path) ?? '');
  return installed.size === 0 || installed.has(event);
}

function commandsOf(file: HookFile): [string, string][] {
  const { agent, scope } = file;
  return Object.keys(agent.events)
    .filter((event) => !agent.recent?.events.includes(event) || wantsRecent(file, event))
    .map((event) => [event, hookCommand(agent, event, scope)]);
}

function hooksOf(file: HookFile): Wanted['hooks'] {
  const { format, events } = file.agent;
  if ('plugin' in format) return [];
  return commandsOf(file).map(([event, command]) => {
    const kind = events[event] ?? 'tool';
    return { event, command, item: format.hook(command, kind === 'end' ? END_TIMEOUT_SECONDS : TIMEOUT_SECONDS, kind) };
  });
}

/** The events whose entry was edited so that it fires less, or is not waited for. */
export function weakened(file: HookFile): string[] {
  const text = files.readUserFile(file.path) ?? '';
  return hooksOf(file).flatMap(({ event, item }) => (isWeakened(text, event, item) ? event : []));
}

/** `stale` is a file with some of the hooks, or with those of another version. Throws if it cannot be read. */
export function stateOf(file: HookFile): 'absent' | 'stale' | 'current' {
  const { format } = file.agent;
  return files.aboutFile(file.path, () => {
    const text = files.readUserFile(file.path);
    if (!isGateCommand(text)) return 'absent';
    if ('plugin' in format) {
      return text.replaceAll('\r\n', '\n') === format.plugin(Object.fromEntries(commandsOf(file)))
        ? 'current'
        : 'stale';
    }
    const found = gateCommands(text);
    if (found.size === 0) return 'absent';
    const wanted = commandsOf(file);
    const isCurrent = wanted.length === found.size && wanted.every(([event, command]) => found.get(event) === command);
    return isCurrent ? 'current' : 'stale';
  });
}

/** For a file that is only looked at: one that cannot be read runs no hooks. */
export function hasHooks(file: HookFile): boolean {
  try {
    return stateOf(file) !== 'absent';
  } catch {
    return false;
  }
}

export function launchContextOf(clone: Clone, agent: Agent, root: string, directory = root): LaunchContext {
  const read = SCOPES.filter((scope) => directory === root || !agent.topOnly?.includes(scope)).flatMap((scope) => {
    const needed = filesFor(clone, agent, scope, root);
    return needed.every(hasHooks) ? [[scope, needed[0]?.path]] : [];
  });
  return { directory, args: [], root, main: clone.main ?? root, files: Object.fromEntries(read), lookUp };
}

/** Whether the agent, started in `directory`, reads the gate's hooks from any file. */
export function reaches(clone: Clone, agent: Agent, root: string, directory = root): boolean {
  return Object.keys(launchContextOf(clone, agent, root, directory).files).length > 0;
}

export function receiptOf({ commonDir }: Clone, { path }: HookFile): FileReceipt | undefined {
  return readReceipt(commonDir).files[receiptKey(commonDir, files.realPath(path))];
}

function wired(file: HookFile, before: string | undefined, receipt: FileReceipt): string {
  const { format } = file.agent;
  if ('plugin' in format) {
    if (before !== undefined && !isGateCommand(before)) throw new Error('another plugin has this name');
    return stateOf(file) === 'current' && before ? before : format.plugin(Object.fromEntries(commandsOf(file)));
  }
  const gates = file.scope === 'shared' ? ['git gate'] : ['git gate', cliCommand()];
  const allow = gates.flatMap((gate) => format.allow?.(gate) ?? []);
  return withGate(before ?? '', { skeleton: format.skeleton, hooks: hooksOf(file), allow }, receipt);
}

/** No step if the file is as it should be. */
export function wireFile(clone: Clone, file: HookFile): Step[] {
  const { format, title } = file.agent;
  const ours = stateOf(file) !== 'absent';
  return files.aboutFile(file.path, () => {
    const path = files.realPath(file.path);
    const before = files.readUserFile(path);
    const receipt = (ours && receiptOf(clone, file)) || {
      ...(ours || 'plugin' in format ? NO_ORIGINAL : originalOf(before, format.skeleton)),
      directories: files.missingDirectories(path),
    };
    const after = wired(file, before, receipt);
    if (after === before) return [];
    files.requireWritable(path);
    const apply = (): void => {
      // Hooks that a teammate or another clone put there are not this clone's to take away.
      if (!ours) {
        updateReceipt(clone.commonDir, (all) => {
          all.files[receiptKey(clone.commonDir, path)] = receipt;
        });
      }
      files.writeUserFile(path, after);
    };
    return [{ summary: `${ours ? 'update' : 'add'} ${title}'s hooks in ${shown(clone, file.path)}`, apply }];
  });
}

export function unwireFile(clone: Clone, file: HookFile): Step[] {
  const { format, title } = file.agent;
  if (stateOf(file) === 'absent') return [];
  return files.aboutFile(file.path, () => {
    const path = files.realPath(file.path);
    const directories = file.agent.files[file.scope].split('/').length - 1;
    const receipt = receiptOf(clone, file) ?? { ...NO_ORIGINAL, directories };
    const after =
      'plugin' in format ? undefined : withoutGate(files.readUserFile(path) ?? '', format.skeleton, receipt);
    files.requireWritable(path);
    return [
      {
        summary: `remove ${title}'s hooks from ${shown(clone, file.path)}`,
        apply: () =>
          after === undefined ? files.removeUserFile(path, receipt.directories) : files.writeUserFile(path, after),
      },
    ];
  });
}
