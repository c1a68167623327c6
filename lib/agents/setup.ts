import { homedir } from 'node:os';
import { join } from 'node:path';
import type { HookKind } from '../session/hook.ts';

/** In untracked files of the clone, in committed ones, or in the user's own settings. */
export type Scope = 'local' | 'shared' | 'user';

/** A place where an agent is started. */
export interface LaunchContext {
  directory: string;
  /** Its arguments, if `run` starts it. */
  args: string[];
  root: string;
  /** The clone's main checkout, or `root` if it has none. */
  main: string;
  /** The files that hold the gate's hooks and that the agent reads in this worktree. */
  files: Partial<Record<Scope, string>>;
  /** A value in a JSON or TOML file. It is handed in so that adapters need no parser. */
  lookUp(path: string, ...keys: string[]): unknown;
}

export interface Resumption {
  id: string;
  /** What it was first launched with, less its prompt. */
  args: string[];
  headless: boolean;
  /** The next prompt. A headless agent always has one. */
  answer?: string;
}

/** Something that keeps configured hooks from firing. */
export interface Obstacle {
  finding: string;
  fix: string;
}

export type JsonExtension = 'comments' | 'a trailing comma' | 'a byte-order mark';

interface SettingsFormat {
  /** What a new file starts with. */
  skeleton?: object;
  /** The item to add to the list at `hooks.EVENT`. */
  hook(command: string, seconds: number, kind: HookKind): object;
  /** What the agent accepts beyond plain JSON. */
  reads?: JsonExtension[];
  /** The rules for `permissions.allow` that let this way of calling the gate run `declare` and `end`. */
  allow?(gate: string): string[];
}

interface PluginFormat {
  /** The whole file, given the shell command for each event. */
  plugin(commands: Record<string, string>): string;
}

/** Where an agent's hooks are configured, what it takes for them to fire, and how it must be launched. */
export interface Setup {
  /** The directory of the user's own settings. */
  home(): string;
  /** From the top of a worktree, and for `user` from `home`. */
  files: Record<Scope, string>;
  /** In a linked worktree, these scopes are read from the main checkout `instead`, or only if both have the file. */
  fromMain?: Partial<Record<Scope, 'instead' | 'both'>>;
  /** The scopes that are not read when the agent is started in a subdirectory. */
  topOnly?: Scope[];
  /** Paths in a worktree that show the agent is used there. */
  signs: string[];
  format: SettingsFormat | PluginFormat;
  /**
   * Events that older versions complain of. They never go in a committed file, which a teammate's version reads.
   * `areKnown` tells whether the installed version has them, or nothing if none is found.
   */
  recent?: { events: string[]; areKnown(): boolean | undefined };
  /** The shell that runs its hooks, if that is one which reads startup files, and not the user's own. */
  shell?: string;
  obstacles(context: LaunchContext): Obstacle[];
  /** What else may keep the hooks from firing, and cannot be seen from outside the agent. */
  unseen?: string;
  /** The flags that turn its hooks off. */
  hookless?: string[];
  /** For `run`: the arguments to launch it with, and what the user should know about them. */
  launch?(context: LaunchContext): { args?: string[]; warnings: string[] };
  /** For `resume`: the arguments that reopen a conversation. */
  resume?(resumption: Resumption): string[];
}

/** Part of every hook command, and what tells the gate's hooks from the user's. */
export const LAUNCHER = 'gate-hook';

export const isGateCommand = (command: unknown): command is string =>
  typeof command === 'string' && command.includes(`$g/${LAUNCHER}`);

export function homeDirectory(variable: string, fallback: string): string {
  return process.env[variable] || join(homedir(), fallback);
}

/** The shape that Claude Code introduced. */
export function hookGroup(command: string, timeout: number, more?: object): object {
  return { hooks: [{ type: 'command', ...more, command, timeout }] };
}

export function obstacleIf(condition: unknown, finding: string, fix: string): Obstacle[] {
  return condition ? [{ finding, fix }] : [];
}

/** The strongest of these files, weakest first, that sets a key, if it sets it to `value`. */
export function fileThatSets(
  { lookUp }: LaunchContext,
  paths: string[],
  keys: string[],
  value: unknown,
): string | undefined {
  const strongest = paths.findLast((path) => lookUp(path, ...keys) !== undefined);
  return strongest && lookUp(strongest, ...keys) === value ? strongest : undefined;
}
