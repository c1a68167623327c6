import { git, type Where } from './run.ts';

/** Those of the ids that are commits in this repository. */
export async function knownCommits(where: Where, ids: string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  // Before git 2.44 a partial clone dies on the first missing object, as it may not fetch it; rev-list never tries.
  const args = ['rev-list', '--no-walk', '--ignore-missing', '--missing=allow-any', '--stdin'];
  return new Set((await git(where, args, { input: `${ids.join('\n')}\n` })).split('\n'));
}
