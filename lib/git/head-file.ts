import { existsSync, lstatSync } from 'node:fs';
import { readText } from '../host/files.ts';
import type { RefTable } from './ref-table.ts';
import type { Repo } from './repo.ts';

export interface Head {
  branch?: string;
  head?: string;
}

/** Nothing with reftable, where the file is a dummy, or if HEAD is a link, as it is under `core.preferSymlinkRefs`. */
export function headFile({ commonDir, gitDir }: Omit<Repo, 'root'>): string {
  const isLink = lstatSync(`${gitDir}/HEAD`, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink || existsSync(`${commonDir}/reftable`) ? '' : (readText(`${gitDir}/HEAD`) ?? '');
}

/** Nothing with reftable, or on a branch that has no commit among `tips`. */
export function headInFile(repo: Omit<Repo, 'root'>, tips: RefTable): Head | undefined {
  const [, branch, detached] = /^(?:ref: refs\/heads\/(.+)|([0-9a-f]+))\n?$/.exec(headFile(repo)) ?? [];
  const head = detached ?? (branch && tips.get(`refs/heads/${branch}`));
  return head ? { branch, head } : undefined;
}
