import type { Workspace } from '../config/workspace.ts';
import { clonedAt, lastWholeFetch } from '../git/fetch-heads.ts';
import { type Refs, remoteTip } from '../git/refs.ts';
import { keptBranchList } from '../store/branch-list.ts';
import { lastPlainFetch } from '../store/last-fetch.ts';

/** A sync brings notes and no branches. Held against an older fetch, a true `ready` would look as if it had lapsed. */
export function refsAsLastHeard({ store, refs, config: { remote } }: Workspace): Refs {
  const { at = 0, branches = [], tips } = keptBranchList(store, remote).read() ?? {};
  if (!tips || at < (lastPlainFetch(store.commonDir) ?? 0)) return refs;
  const listed = branches.map((branch, index): [string, string] => [
    `refs/remotes/${remote}/${branch}`,
    tips[index] ?? '',
  ]);
  return { ...refs, tips: refs.tips.with(listed) };
}

/** Whether the remote is known to have lacked this branch at some time after `since`. */
export type HasLeft = (branch: string, since: number) => boolean;

/**
 * A clone can tell by the last time that it listed every branch: a sync, a publish, or a plain fetch even if it did not
 * prune. The fetch of a clone that takes only some branches, as a CI checkout does, shows nothing.
 */
export async function leftTheRemote({
  store,
  repo,
  refs,
  config: { remote, refspecsOf },
}: Workspace): Promise<HasLeft> {
  const refspecs = refspecsOf(remote);
  const fetchesAll =
    refspecs.some((refspec) => refspec.replace(/^\+/, '') === `refs/heads/*:refs/remotes/${remote}/*`) &&
    !refspecs.some((refspec) => refspec.startsWith('^'));

  // The next fetch of a single branch overwrites FETCH_HEAD, so the list is kept.
  const file = keptBranchList(store, remote);
  const kept = file.read();
  const fresh = fetchesAll ? await lastWholeFetch(repo, remote, kept?.at ?? 0) : undefined;
  if (fresh) file.write(fresh);
  const list = fresh ?? kept;
  if (list) {
    const branches = new Set(list.branches);
    return (branch, since) => since < list.at && !branches.has(branch);
  }
  const cloned = (fetchesAll && clonedAt(repo, remote)) || 0;
  return (branch, since) => since < cloned && !remoteTip(refs, remote, branch);
}
