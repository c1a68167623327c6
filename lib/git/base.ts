import { type Refs, remoteTip } from './refs.ts';

/** A long-lived branch, by the commit of each of its copies. Any may be behind the others. At least one is set. */
export interface Trunk {
  branch: string;
  local?: string;
  remote?: string;
  /** The remote branch that the local one tracks, such as `upstream/main` in a fork. */
  tracked?: string;
}

/** The branch that work is meant to land on. */
export interface Base extends Trunk {
  /** The repository's default branch, where that is another one. Work that it holds has landed too. */
  defaultBranch?: Trunk;
}

export interface BaseSettings {
  remote: string;
  base?: string;
  /** The ref that a local branch tracks. */
  upstreamOf?(branch: string): string | undefined;
}

/** Sets the default branch's commits apart from the base's in a list of tips. */
const ON_DEFAULT = 'default:';

function trunkNamed(refs: Refs, { remote, upstreamOf }: BaseSettings, branch: string): Trunk | undefined {
  const ref = `refs/heads/${branch}`;
  const upstream = upstreamOf?.(branch);
  const trunk: Trunk = {
    branch,
    local: refs.tips.get(ref),
    remote: remoteTip(refs, remote, branch),
    tracked: upstream?.startsWith('refs/remotes/') ? refs.tips.get(upstream) : undefined,
  };
  return trunk.local || trunk.remote ? trunk : undefined;
}

/** The remote's default branch, else `main` or `master`. */
function findDefault(refs: Refs, settings: BaseSettings): Trunk | undefined {
  const { remote } = settings;
  const remoteDefault = refs.tips.targetOf(`refs/remotes/${remote}/HEAD`)?.slice(`refs/remotes/${remote}/`.length);
  return [remoteDefault, 'main', 'master'].flatMap((branch) => (branch && trunkNamed(refs, settings, branch)) || [])[0];
}

/** The configured base, else the default branch. Throws the reason if there is none. */
export function findBase(refs: Refs, settings: BaseSettings): Base {
  const { remote, base: configured } = settings;
  const defaultBranch = findDefault(refs, settings);
  if (!configured) {
    if (defaultBranch) return defaultBranch;
    throw new Error('there is no base branch to compare with; name one with `git config gate.base BRANCH`');
  }
  const name = configured.replace(/^refs\/(heads|remotes)\//, '');
  const [from = '', ...rest] = name.split('/');
  const base =
    trunkNamed(refs, settings, name) ??
    (refs.tips.has(`refs/remotes/${name}`)
      ? trunkNamed(refs, { ...settings, remote: from }, rest.join('/'))
      : undefined);
  if (!base) throw new Error(`gate.base is ${configured}, but there is no such branch here or on ${remote}`);
  const isDefault = base.branch === defaultBranch?.branch && base.remote === defaultBranch.remote;
  return isDefault ? base : { ...base, defaultBranch };
}

/** A trunk itself is compared with its remote copies, if it has any. */
function copiesOf({ branch: name, local, remote, tracked }: Trunk, branch?: string): string[] {
  const isItself = branch === name && (remote || tracked);
  return [...new Set([remote, tracked, isItself ? undefined : local].filter((tip) => tip !== undefined))];
}

/** What to compare `branch` with. Equal lists give equal answers. Only `splitTips` turns one into commit ids. */
export function baseTips(base: Base, branch?: string): string[] {
  const onBase = copiesOf(base, branch);
  const onDefault = base.defaultBranch ? copiesOf(base.defaultBranch, branch) : [];
  return [...onBase, ...onDefault.map((tip) => `${ON_DEFAULT}${tip}`)];
}

export function splitTips(tips: string[]): { onBase: string[]; onDefault: string[] } {
  return {
    onBase: tips.filter((tip) => !tip.startsWith(ON_DEFAULT)),
    onDefault: tips.flatMap((tip) => (tip.startsWith(ON_DEFAULT) ? tip.slice(ON_DEFAULT.length) : [])),
  };
}
