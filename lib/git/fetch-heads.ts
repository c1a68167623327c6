import { statSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, listNames, readText } from '../host/files.ts';
import type { Repo } from './repo.ts';
import { git } from './run.ts';

/** All the branches that a remote had at one time. */
export interface BranchList {
  at: number;
  branches: string[];
  /** Their commits, in the same order, where the remote was asked and nothing was fetched. */
  tips?: string[];
}

/** FETCH_HEAD gives a URL without its login and without `.git`. */
const shortened = (url: string): string => url.replace(/^(\w+:\/\/)?[^/]*@/, '$1').replace(/(\.git)?\/*$/, '');

/**
 * What the latest plain `git fetch` or `git pull` from this remote listed, if that was after `since` and a FETCH_HEAD
 * still shows it. A fetch of named refs, such as `git pull origin main`, marks nothing but tags as not for merging.
 */
export async function lastWholeFetch(repo: Repo, remote: string, since: number): Promise<BranchList | undefined> {
  const isWhole = (text: string): boolean => /^\w+\tnot-for-merge\t(?!tag )/m.test(text);
  const fetches = ['.', ...listNames(join(repo.commonDir, 'worktrees')).map((name) => `worktrees/${name}`)]
    .map((gitDir) => `${repo.commonDir}/${gitDir}/FETCH_HEAD`)
    .flatMap((file) => {
      const at = ifPresent(() => statSync(file, { throwIfNoEntry: false })?.mtimeMs) ?? 0;
      const text = (at > since && readText(file)) || '';
      return isWhole(text) ? { at, text } : [];
    });
  if (fetches.length === 0) return undefined;

  const url = shortened(await git(repo, ['ls-remote', '--get-url', '--', remote]));
  for (const { at, text } of fetches.sort((a, b) => b.at - a.at)) {
    const lines = text.split('\n').filter((line) => shortened(/' of (.*)/.exec(line)?.[1] ?? '') === url);
    const branches = lines.flatMap((line) => /\tbranch '(\S+)' of /.exec(line)?.[1] ?? []);
    if (branches.length > 0 && lines.some(isWhole)) return { at, branches };
  }
  return undefined;
}

/** The end of the second in which `git clone` made this clone, by the reflog of the remote's HEAD. */
export function clonedAt({ commonDir }: Repo, remote: string): number | undefined {
  const log = readText(join(commonDir, 'logs/refs/remotes', remote, 'HEAD')) ?? '';
  const seconds = /^[^\t]* (\d+) [+-]\d+\tclone: /.exec(log)?.[1];
  return seconds ? (Number(seconds) + 1) * 1000 : undefined;
}
