import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Workspace } from '../config/workspace.ts';
import { findRemote } from '../git/remote-config.ts';
import { ifPresent, listNames, readJson, readText, replaceFile } from '../host/files.ts';
import { logError } from '../store/error-log.ts';
import { stateDir } from '../store/layout.ts';

const timeOf = (file: string): number => ifPresent(() => statSync(file).mtimeMs) ?? 0;

/**
 * Whether a FETCH_HEAD is that of a plain `git fetch` or `git pull` from the remote with these branch tips. A fetch of
 * named refs, such as `git pull origin main`, marks nothing but tags as not for merging.
 */
function isOfWholeFetch(file: string, tipOf: (branch: string) => string | undefined): boolean {
  const text = readText(file) ?? '';
  const branches = [...text.matchAll(/^(\w+)\t[\w-]*\tbranch '(.+?)' of /gm)];
  const isOurs = branches.length > 0 && branches.every(([, , branch = '']) => tipOf(branch) !== undefined);
  return isOurs && /\tnot-for-merge\t(?!tag )/.test(text);
}

/**
 * When this clone last fetched every branch of the remote. Nothing if it fetches only some, or cannot show that it ever
 * fetched them all, as in a CI checkout of one ref. `git gate sync` brings the ledger alone, so it does not count.
 */
export async function branchesListedAt({ store, repo, refs, config }: Workspace): Promise<number | undefined> {
  const { commonDir } = store;
  const prefix = `refs/remotes/${config.remote}/`;
  const refspecs = (await findRemote(repo, config.remote))?.fetch ?? [];
  const fetchesAll = refspecs.some((refspec) => refspec.replace(/^\+/, '') === `refs/heads/*:${prefix}*`);
  if (!fetchesAll || refspecs.some((refspec) => refspec.startsWith('^'))) return undefined;

  // The next fetch of a single branch overwrites FETCH_HEAD, so the time is kept.
  const file = stateDir(commonDir, 'cache', 'branches-listed.json');
  const kept = readJson<Record<string, number>>(file)?.[config.remote] ?? 0;
  const fetches = ['.', ...listNames(join(commonDir, 'worktrees')).map((name) => `worktrees/${name}`)]
    .map((gitDir) => join(commonDir, gitDir, 'FETCH_HEAD'))
    .filter((head) => timeOf(head) > kept && isOfWholeFetch(head, (branch) => refs.tips.get(prefix + branch)));
  const fetched = Math.max(kept, ...fetches.map(timeOf));
  try {
    if (fetched > kept && store.mode !== 'read') replaceFile(file, JSON.stringify({ [config.remote]: fetched }));
  } catch (error) {
    logError(commonDir, 'cache', error);
  }
  const cloned = /^[^\t]* (\d+) [+-]\d+\tclone: /.exec(readText(join(commonDir, 'logs', prefix, 'HEAD')) ?? '');
  return Math.max(fetched, cloned ? (Number(cloned[1]) + 1) * 1000 : 0) || undefined;
}
