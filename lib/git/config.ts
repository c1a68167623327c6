import { resolve } from 'node:path';
import type { Repo } from './repo.ts';
import { gitFailure, tryGit } from './run.ts';

export interface ConfigEntry {
  /** As git prints it: the section and the name in lower case. */
  key: string;
  /** Absent for a key with no `=`. */
  value?: string;
  file: string;
}

/** Picks the keys that hold a boolean. Their values come back as `true` or `false`, if git takes them for either. */
type IsBoolean = (key: string) => boolean;

async function list(repo: Repo, selection: string[], isBoolean?: IsBoolean): Promise<ConfigEntry[]> {
  const args = ['config', '-z', '--show-origin', ...selection];
  const result = await tryGit(repo, args, { blocking: true });
  const badLine = selection.includes('--file') && /^fatal: bad config line (\d+)/m.exec(result.stderr)?.[1];
  if (badLine)
    throw new Error(`line ${badLine} is not git-config syntax (the file is UTF-8, and a backslash is written twice)`);
  // Exit 1 means that no key matched.
  if (result.code > 1) throw gitFailure(args, result);
  const entries = [...result.stdout.toString().matchAll(/([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g)].map(
    ([, origin = '', key = '', value]) => ({
      key,
      value,
      file: origin.startsWith('file:') ? resolve(repo.root, origin.slice('file:'.length)) : 'the command line',
    }),
  );
  const needsGit = ({ key, value }: ConfigEntry): boolean =>
    !!isBoolean?.(key) && value !== 'true' && value !== 'false';
  if (!entries.some(needsGit)) return entries;
  // Git applies a type to every key that it lists, and would turn `max = 5` into `true`.
  const typed = await list(repo, ['--type=bool-or-str', ...selection]);
  return entries.map((entry, index) => (needsGit(entry) && typed[index]) || entry);
}

/** The user's settings that match `pattern`, weakest first. */
export function userConfig(repo: Repo, pattern: string, isBoolean?: IsBoolean): Promise<ConfigEntry[]> {
  return list(repo, ['--get-regexp', pattern], isBoolean);
}

/** Includes are not followed: a committed file must not read others on this machine. */
export function fileConfig(repo: Repo, path: string, isBoolean?: IsBoolean): Promise<ConfigEntry[]> {
  return list(repo, ['--no-includes', '--file', path, '--get-regexp', '.'], isBoolean);
}
