import type { ConfigEntry } from './config.ts';

/** The settings that say which branch of which remote a local branch tracks. */
export const UPSTREAM_KEYS = 'branch\\..*\\.(remote|merge)$|remote\\..*\\.fetch$';

const valuesOf = (settings: ConfigEntry[], wanted: string): string[] =>
  settings.flatMap(({ key, value }) => (key === wanted && value) || []);

export const refspecsOf = (settings: ConfigEntry[], remote: string): string[] =>
  valuesOf(settings, `remote.${remote}.fetch`);

/** Where a fetch with this refspec puts `ref`, if it fetches that. */
function destinationOf(refspec: string, ref: string): string | undefined {
  const [source = '', destination] = refspec.replace(/^\+/, '').split(':');
  const [before = '', after] = source.split('*');
  if (after === undefined) return source === ref ? destination : undefined;
  const matches = ref.startsWith(before) && ref.slice(before.length).endsWith(after);
  return matches ? destination?.split('*').join(ref.slice(before.length, ref.length - after.length)) : undefined;
}

/** This clone's copy of the remote branch that `branch` tracks, such as `refs/remotes/upstream/main`. */
export function upstreamOf(settings: ConfigEntry[], branch: string): string | undefined {
  const values = (key: string): string[] => valuesOf(settings, key);
  // Git takes the last remote and the first branch.
  const [remote, [merge]] = [values(`branch.${branch}.remote`).at(-1), values(`branch.${branch}.merge`)];
  if (!remote || !merge) return undefined;
  return refspecsOf(settings, remote).flatMap((refspec) => destinationOf(refspec, merge) || [])[0];
}
