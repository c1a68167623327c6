import * as v from 'valibot';
import type { Workspace } from '../config/workspace.ts';
import { type BranchList, clonedAt, lastWholeFetch } from '../git/fetch-heads.ts';
import { remoteTip } from '../git/refs.ts';
import { findRemote } from '../git/remote-config.ts';
import { cache } from '../store/cache.ts';

const Kept = v.object({ at: v.number(), branches: v.array(v.string()) });

/** Whether the remote is known to have lacked this branch at some time after `since`. */
export type HasLeft = (branch: string, since: number) => boolean;

/**
 * A clone can tell by the last time that it fetched every branch, even if it did not prune. It cannot if it fetches only
 * some, as a CI checkout does. `git gate sync` brings the ledger alone, and so shows nothing about a newer note's branch.
 */
export async function leftTheRemote({ store, repo, refs, config: { remote } }: Workspace): Promise<HasLeft> {
  const refspecs = (await findRemote(repo, remote))?.fetch ?? [];
  const fetchesAll = refspecs.some((refspec) => refspec.replace(/^\+/, '') === `refs/heads/*:refs/remotes/${remote}/*`);
  if (!fetchesAll || refspecs.some((refspec) => refspec.startsWith('^'))) return () => false;

  // The next fetch of a single branch overwrites FETCH_HEAD, so the list is kept.
  const file = cache<BranchList>(store, `branches of ${remote}`, Kept);
  const kept = file.read();
  const fresh = await lastWholeFetch(repo, remote, kept?.at ?? 0);
  if (fresh) file.write(fresh);
  const list = fresh ?? kept;
  if (list) {
    const branches = new Set(list.branches);
    return (branch, since) => since < list.at && !branches.has(branch);
  }
  const cloned = clonedAt(repo, remote) ?? 0;
  return (branch, since) => since < cloned && !remoteTip(refs, remote, branch);
}
