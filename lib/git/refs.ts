import { coalesceByKey } from '../host/coalesce.ts';
import { attempt } from '../host/errors.ts';
import { isUsersOwn } from './access.ts';
import { headInFile } from './head-file.ts';
import { readRefFiles } from './ref-files.ts';
import type { Repo } from './repo.ts';
import { git, resolveName } from './run.ts';

/** One look at the refs that the gate cares about, in the order of their names. */
export interface Refs {
  /** Object ids by full ref name. */
  tips: Map<string, string>;
  /** Where each symbolic ref, such as `refs/remotes/origin/HEAD`, points. */
  targets: Map<string, string>;
  /** Absent on a detached HEAD and before the first commit. */
  branch?: string;
  head?: string;
}

/** A worktree, or `{ commonDir }` alone for the main one's HEAD. */
type Viewpoint = Repo | Pick<Repo, 'commonDir'>;

export const LEDGER_REF = 'refs/notes/gate';
export const FETCHED_LEDGERS = 'refs/gate/remotes';
const DIRECTORIES = ['refs/heads', 'refs/remotes', FETCHED_LEDGERS];

/** Nothing unless every ref is in git's usual form and HEAD is at a commit. */
function refsInFiles(repo: Viewpoint): Refs | undefined {
  const values = isUsersOwn(repo) && readRefFiles(repo.commonDir, DIRECTORIES, [LEDGER_REF]);
  if (!values) return undefined;
  const refs: Refs = { tips: new Map(), targets: new Map() };
  for (const name of [...values.keys()].sort()) {
    const value = values.get(name) ?? '';
    const target = value.startsWith('ref: ') ? value.slice('ref: '.length) : undefined;
    const id = target ? values.get(target) : value;
    if (!id || id.startsWith('ref: ')) return undefined;
    refs.tips.set(name, id);
    if (target) refs.targets.set(name, target);
  }
  const position = headInFile({ gitDir: repo.commonDir, ...repo }, refs.tips);
  return position && !refs.targets.has(`refs/heads/${position.branch}`) ? { ...refs, ...position } : undefined;
}

export async function refsFromGit(repo: Viewpoint): Promise<Refs> {
  const format = '--format=%(objectname) %(refname) %(symref) %(HEAD)';
  const listing = await git(repo, ['for-each-ref', format, ...DIRECTORIES, LEDGER_REF], { blocking: true });
  const refs: Refs = { tips: new Map(), targets: new Map() };
  for (const line of listing.split('\n')) {
    const [id, name, target, current] = line.split(' ');
    if (!id || !name) continue;
    refs.tips.set(name, id);
    if (target) refs.targets.set(name, target);
    if (current === '*') Object.assign(refs, { branch: name.slice('refs/heads/'.length), head: id });
  }
  refs.head ??= await resolveName(repo, 'HEAD');
  return refs;
}

export async function readRefs(repo: Viewpoint): Promise<Refs> {
  return attempt(() => refsInFiles(repo)) ?? refsFromGit(repo);
}

const sharedRead = coalesceByKey((commonDir) => readRefs({ commonDir }));

/** The refs as they are after this call. Callers that run side by side share one reading. */
export const currentRefs = (commonDir: string): Promise<Refs> => sharedRead(commonDir, undefined);

export function remoteTip(refs: Refs, remote: string, branch: string): string | undefined {
  return refs.tips.get(`refs/remotes/${remote}/${branch}`);
}
