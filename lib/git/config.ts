import { resolve } from 'node:path';
import type { Repo } from './repo.ts';
import { gitFailure, tryGit } from './run.ts';

export interface ConfigEntry {
  /** As git prints it: the section and the name in lower case. */
  key: string;
  /** Absent for a key with no `=`, which git reads as true. */
  value?: string;
  file: string;
}

async function list(repo: Repo, selection: string[]): Promise<ConfigEntry[]> {
  const args = ['config', '-z', '--show-origin', ...selection];
  const result = await tryGit(repo, args);
  // Exit 1 means that no key matched.
  if (result.code > 1) throw gitFailure(args, result);
  return [...result.stdout.toString().matchAll(/([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g)].map(
    ([, origin = '', key = '', value]) => ({
      key,
      value,
      file: origin.startsWith('file:') ? resolve(repo.root, origin.slice('file:'.length)) : 'the command line',
    }),
  );
}

/** The user's settings that match `pattern`, weakest first. */
export function userConfig(repo: Repo, pattern: string): Promise<ConfigEntry[]> {
  return list(repo, ['--get-regexp', pattern]);
}

/** Includes are not followed: a committed file must not read others on this machine. */
export function fileConfig(repo: Repo, path: string): Promise<ConfigEntry[]> {
  return list(repo, ['--no-includes', '--file', path, '--list']);
}
