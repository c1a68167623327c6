import { MINUTE } from '../host/units.ts';
import { formatOf, objectId } from './objects.ts';
import { git } from './run.ts';

// A partial clone's fetch leaves a ledger's blobs on the server.

export async function lacksObjects(commonDir: string, commit: string): Promise<boolean> {
  return /^\?/m.test(await git({ commonDir }, ['rev-list', '--objects', '--no-walk', '--missing=print', commit, '--']));
}

/** Goes to the network, so no hook calls it. A diff makes git fetch all the blobs that it lacks in one request. */
export async function fetchLackingObjects(commonDir: string, commit: string): Promise<void> {
  await git({ commonDir }, ['diff-tree', '-r', '--shortstat', objectId(formatOf(commit), 'tree', ''), commit], {
    timeout: MINUTE,
    env: { GIT_ALLOW_PROTOCOL: process.env.GIT_ALLOW_PROTOCOL, GIT_NO_LAZY_FETCH: process.env.GIT_NO_LAZY_FETCH },
  });
}
