import { coalesceByKey } from '../host/coalesce.ts';
import { isUsersOwn } from './access.ts';
import { headInFile } from './head-file.ts';
import { refFiles } from './ref-files.ts';
import { RefTable, SYMBOLIC } from './ref-table.ts';
import type { Repo } from './repo.ts';
import { git, resolveName } from './run.ts';

/** One look at the branches, the remotes' branches and the ledgers. */
export interface Refs {
  tips: RefTable;
  /** Absent on a detached HEAD and before the first commit. */
  branch?: string;
  head?: string;
}

/** A worktree, or `{ commonDir }` alone for the main one's HEAD. */
type Viewpoint = Repo | Pick<Repo, 'commonDir'>;

export const LEDGER_REF = 'refs/notes/gate';
export const FETCHED_LEDGERS = 'refs/gate/remotes';
export const BRANCHES = 'refs/heads/';
export const REMOTE_BRANCHES = 'refs/remotes/';

/** Nothing with reftable, in someone else's repository, or unless HEAD is plainly at a commit. */
function refsInFiles(repo: Viewpoint): Refs | undefined {
  if (!isUsersOwn(repo)) return undefined;
  const tips = new RefTable(refFiles(repo.commonDir));
  const position = headInFile({ gitDir: repo.commonDir, ...repo }, tips);
  // The gate moves this one itself, and compares it with where it stood.
  tips.get(LEDGER_REF);
  return position && !tips.targetOf(BRANCHES + position.branch) ? { tips, ...position } : undefined;
}

export async function refsFromGit(repo: Viewpoint): Promise<Refs> {
  const format = '--format=%(objectname) %(refname) %(symref) %(HEAD)';
  const patterns = [BRANCHES, REMOTE_BRANCHES, FETCHED_LEDGERS, LEDGER_REF];
  const listing = await git(repo, ['for-each-ref', format, ...patterns], { blocking: true });
  const rows = listing.split('\n').map((line) => line.split(' '));
  const values = new Map<string, string>();
  for (const [id = '', ref, target] of rows) {
    if (ref) values.set(ref, target ? SYMBOLIC + target : id);
    if (target) values.set(target, id);
  }
  const [head = await resolveName(repo, 'HEAD'), current] = rows.find((row) => row[3] === '*') ?? [];
  return { tips: RefTable.of(values), branch: current?.slice(BRANCHES.length), head };
}

export async function readRefs(repo: Viewpoint): Promise<Refs> {
  return refsInFiles(repo) ?? refsFromGit(repo);
}

const sharedRead = coalesceByKey((commonDir) => readRefs({ commonDir }));

/** The refs as they are after this call. Callers that run side by side share one reading. */
export const currentRefs = (commonDir: string): Promise<Refs> => sharedRead(commonDir, undefined);

export function remoteTip(refs: Refs, remote: string, branch: string): string | undefined {
  return refs.tips.get(`refs/remotes/${remote}/${branch}`);
}

/** The commits that some remote's branch is at. */
export function remoteTips({ tips }: Refs): Set<string> {
  return new Set(tips.entries(REMOTE_BRANCHES).map(([, commit]) => commit));
}

/** Each local branch, or each of those `among`, with its commit. One that only points to another is left out. */
export function localBranches({ tips }: Refs, among = tips.names(BRANCHES)): { name: string; commit: string }[] {
  return among.flatMap((ref) => {
    const commit = tips.get(ref);
    return commit && !tips.targetOf(ref) ? { name: ref.slice(BRANCHES.length), commit } : [];
  });
}
