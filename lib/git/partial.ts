import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE } from '../host/units.ts';
import { formatOf, objectId } from './objects.ts';
import { git } from './run.ts';

// Clones that have left something on the server.

/** Counts of commits are then too low wherever the history is cut. */
export function isShallow(commonDir: string): boolean {
  return existsSync(join(commonDir, 'shallow'));
}

/** A partial clone fetches a ledger without its blobs. */
export async function lacksObjects(commonDir: string, commit: string): Promise<boolean> {
  return /^\?/m.test(await git({ commonDir }, ['rev-list', '--objects', '--no-walk', '--missing=print', commit, '--']));
}

/** The arguments of a diff, which makes git fetch all the blobs that it lacks in one request. */
export function blobFetch(commit: string): string[] {
  return ['diff-tree', '-r', '--shortstat', objectId(formatOf(commit), 'tree', ''), commit];
}

/** Goes to the network, so no hook calls it. */
export async function fetchLackingObjects(commonDir: string, commit: string): Promise<void> {
  await git({ commonDir }, blobFetch(commit), {
    timeout: MINUTE,
    env: { GIT_ALLOW_PROTOCOL: process.env.GIT_ALLOW_PROTOCOL, GIT_NO_LAZY_FETCH: process.env.GIT_NO_LAZY_FETCH },
  });
}
