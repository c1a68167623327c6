import { coalesceByKey } from '../host/coalesce.ts';
import { git, resolveName, type Where } from './run.ts';

/** One look at the refs that the gate cares about. */
export interface Refs {
  /** Object ids by full ref name. */
  tips: Map<string, string>;
  /** Where each symbolic ref, such as `refs/remotes/origin/HEAD`, points. */
  targets: Map<string, string>;
  /** The ref that each local branch tracks, by the branch's full name. */
  upstreams?: Map<string, string>;
  /** Absent on a detached HEAD and before the first commit. */
  branch?: string;
  head?: string;
}

export const LEDGER_REF = 'refs/notes/gate';
export const FETCHED_LEDGERS = 'refs/gate/remotes';

export async function readRefs(repo: Where): Promise<Refs> {
  const format = '--format=%(objectname) %(refname) %(symref) %(upstream) %(HEAD)';
  const patterns = ['refs/heads', 'refs/remotes', LEDGER_REF, FETCHED_LEDGERS];
  const listing = await git(repo, ['for-each-ref', format, ...patterns], { blocking: true });
  const refs: Refs = { tips: new Map(), targets: new Map(), upstreams: new Map() };
  for (const line of listing.split('\n')) {
    const [id, name, target, upstream, current] = line.split(' ');
    if (!id || !name) continue;
    refs.tips.set(name, id);
    if (target) refs.targets.set(name, target);
    if (upstream) refs.upstreams?.set(name, upstream);
    if (current === '*') Object.assign(refs, { branch: name.slice('refs/heads/'.length), head: id });
  }
  refs.head ??= await resolveName(repo, 'HEAD');
  return refs;
}

const sharedRead = coalesceByKey((commonDir) => readRefs({ commonDir }));

/** The refs as they are after this call. Callers that run side by side share one process. */
export const currentRefs = (commonDir: string): Promise<Refs> => sharedRead(commonDir, undefined);

export function remoteTip(refs: Refs, remote: string, branch: string): string | undefined {
  return refs.tips.get(`refs/remotes/${remote}/${branch}`);
}
