import { dirname, resolve } from 'node:path';
import type { ConfigEntry } from './config.ts';
import type { Repo } from './repo.ts';

// Where git looks for settings, as git-config(1) describes it under FILES, Includes and ENVIRONMENT.

const INCLUDE = /^include(if\..*)?\.path$/s;

/** The part of the environment that says which files git reads. Nothing if the environment holds settings itself. */
export function configEnvironment(): (string | undefined)[] | undefined {
  const { env } = process;
  if (env.GIT_CONFIG_PARAMETERS || env.GIT_CONFIG_COUNT) return undefined;
  return [env.HOME, env.XDG_CONFIG_HOME, env.GIT_CONFIG_GLOBAL, env.GIT_CONFIG_SYSTEM, env.GIT_CONFIG_NOSYSTEM];
}

function includedFile({ key, value = '', file }: ConfigEntry, home: string): string | undefined {
  if (key.startsWith('includeif.onbranch:') || /^(~[^/]|%\(|:\()/.test(value)) return undefined;
  return value.startsWith('~/') ? home + value.slice(1) : resolve(dirname(file), value);
}

/**
 * The files whose creation, change or removal could change `all`, which is a listing of the whole config. Nothing if
 * more than files has a say, such as the branch that is checked out.
 */
export function configFiles({ root, gitDir, commonDir }: Repo, all: ConfigEntry[]): string[] | undefined {
  const { HOME: home = '', XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM } = process.env;
  const global = [`${home}/.gitconfig`, `${XDG_CONFIG_HOME || `${home}/.config`}/git/config`];
  const files = [
    GIT_CONFIG_SYSTEM ?? '/etc/gitconfig',
    ...(GIT_CONFIG_GLOBAL === undefined ? global : [GIT_CONFIG_GLOBAL]),
    `${commonDir}/config`,
    `${gitDir}/config.worktree`,
    ...all.map(({ file }) => file),
    ...all.filter(({ key }) => INCLUDE.test(key)).map((entry) => includedFile(entry, home)),
  ];
  if (files.includes(undefined)) return undefined;
  return [...new Set([...new Set(files)].map((file = '') => resolve(root, file)))];
}
