import { type Refs, remoteTip } from './refs.ts';

/** The branch that work is meant to land on. */
export interface Base {
  branch: string;
  /** Either may be behind the other, so work counts as landed on either. At least one is set. */
  local?: string;
  remote?: string;
}

/** `configured`, else the remote's default branch, else `main` or `master`. Throws the reason if there is none. */
export function findBase(refs: Refs, remote: string, configured?: string): Base {
  const named = (branch: string, from = remote): Base => ({
    branch,
    local: refs.tips.get(`refs/heads/${branch}`),
    remote: remoteTip(refs, from, branch),
  });
  const exists = (base: Base): boolean => base.local !== undefined || base.remote !== undefined;

  if (configured) {
    const name = configured.replace(/^refs\/(heads|remotes)\//, '');
    const [from, ...rest] = name.split('/');
    const base = [named(name), ...(refs.tips.has(`refs/remotes/${name}`) ? [named(rest.join('/'), from)] : [])].find(
      exists,
    );
    if (base) return base;
    throw new Error(`gate.base is ${configured}, but there is no such branch here or on ${remote}`);
  }
  const remoteDefault = refs.targets.get(`refs/remotes/${remote}/HEAD`)?.slice(`refs/remotes/${remote}/`.length);
  const base = [remoteDefault, 'main', 'master'].flatMap((branch) => (branch ? named(branch) : [])).find(exists);
  if (base) return base;
  throw new Error('there is no base branch to compare with; name one with `git config gate.base BRANCH`');
}

/** The commits to compare `branch` with. The base branch itself is compared with the remote's copy. */
export function baseTips(base: Base, branch?: string): string[] {
  const tips = branch === base.branch && base.remote ? [base.remote] : [base.remote, base.local];
  return [...new Set(tips.filter((tip) => tip !== undefined))];
}
