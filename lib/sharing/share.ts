import type { Config } from '../config/load-config.ts';
import type { Workspace } from '../config/workspace.ts';
import type { PushedRef } from '../git/caller.ts';
import type { NetworkGit } from '../git/network.ts';
import type { RemoteConfig } from '../git/remote-config.ts';
import { withLock } from '../host/lock.ts';
import { MINUTE } from '../host/units.ts';
import { apply } from '../session/dispatch.ts';
import { recordLapses } from '../session/lapse.ts';
import { told } from '../store/cache.ts';
import { cloneId } from '../store/identity.ts';
import { pathOf } from '../store/layout.ts';
import { listRecords, markersWithFindings, readRecord, type Store } from '../store/records.ts';
import { retireRemoved } from '../store/retention.ts';
import type { Marker, Session } from '../store/schemas.ts';
import { fetchedLedgerRef } from '../store/team-notes.ts';
import { transact } from '../store/transaction.ts';
import { type Publication, publish } from './publish.ts';
import { deleteRef, type RemoteLedger, remoteLedger } from './remote-ledger.ts';

export interface Progress {
  askedAt?: number;
  /** The remote has shown that it has a ledger. */
  found?: boolean;
}

export interface ShareOrder {
  remote: RemoteConfig;
  run: NetworkGit;
  /** `start` may create the ledger on the remote, which only a person's `sync` does. */
  intent: 'fetch' | 'publish' | 'start';
  /** Keeps off the fetched ledger's ref: moving it under the user's own fetch would make that fetch fail. */
  background?: boolean;
  /** What the user's push is about to send. */
  pushed?: PushedRef[];
  /** Filled in along the way, for a caller that stops waiting. */
  progress?: Progress;
}

export interface Shared {
  /** Whether the remote had a ledger. */
  found: boolean;
  publication?: Publication;
  /** Whether a branch name is held back until the user's push has gone through. */
  withheld?: boolean;
}

export const NOT_SHARED_TOPIC = 'not-shared';
const BACKGROUND_REF = 'refs/gate/publishing/gate';

/** A misspelt `never`, or a misspelt remote, must not fall back to publishing to origin. */
export function sharingProblem({ problems }: Config): string | undefined {
  return problems.find((problem) => / for gate\.(publish|remote): /.test(problem));
}

export function mayPublish(config: Config): boolean {
  return config.publish !== 'never' && !sharingProblem(config);
}

/** Makes a branch name public exactly where the remote has that branch. Returns whether a pushed one is not yet. */
async function refreshBranches(store: Store, ledger: RemoteLedger, pushed: PushedRef[]): Promise<boolean> {
  const records = [...listRecords(store, 'marker'), ...listRecords(store, 'session')].filter(({ branch }) => branch);
  if (records.length === 0) return false;
  const branches = await ledger.branches();
  const commitOf = (branch?: string): string | undefined => pushed.find((ref) => ref.branch === branch)?.commit;
  const refreshed = <R extends Marker | Session>(record: R): R => {
    const branchShared = branches.has(record.branch ?? '');
    const pushing = branchShared || !record.branch ? undefined : (commitOf(record.branch) ?? record.pushing);
    const same = branchShared === Boolean(record.branchShared) && pushing === record.pushing;
    return same ? record : { ...record, branchShared, pushing };
  };
  const outdated = records.filter((record) => refreshed(record) !== record);
  if (outdated.length > 0) {
    await transact(store, (transaction) => {
      for (const { kind, id } of outdated) {
        const current = readRecord(store, kind, id);
        if (current?.kind === 'marker') transaction.put(refreshed(current));
        else if (current) apply(transaction, id, { ...refreshed(current), kind: 'branch-shared' });
      }
    });
  }
  return records.some(({ branch = '' }) => !branches.has(branch) && commitOf(branch));
}

async function exchange(workspace: Workspace, order: ShareOrder, into: string): Promise<Shared> {
  const { store, repo, config } = workspace;
  const { remote, run, intent, background, pushed = [], progress = {} } = order;
  // Another publisher of this clone may have taken a new id while this one waited.
  store.clone = await cloneId(store.commonDir, store.disk);
  const ledger = await remoteLedger(repo, remote, { run, into, background });
  progress.askedAt = Date.now();
  const tip = await ledger.fetch();
  const found = tip !== undefined;
  progress.found = found;
  // What was read before the blobs were here counts them as unreadable.
  if (remote.partial) store.disk.removeDirectory(pathOf(store.commonDir, 'cache'));
  if (intent === 'fetch' || (!found && intent !== 'start')) return { found };
  await transact(store, (transaction) => retireRemoved(transaction, markersWithFindings(store)));
  await recordLapses(workspace);
  const withheld = await refreshBranches(store, ledger, pushed);
  const publication = await publish(store, ledger, tip, config.detail);
  told(store, NOT_SHARED_TOPIC).forget();
  return { found, publication, withheld };
}

/** Fetches the remote's ledger and publishes this clone's records. One at a time, so that none sends older ones. */
export function share(workspace: Workspace, order: ShareOrder): Promise<Shared> {
  const work = (): Promise<Shared> =>
    order.background
      ? exchange(workspace, order, BACKGROUND_REF).finally(() => deleteRef(workspace.repo, BACKGROUND_REF))
      : exchange(workspace, order, fetchedLedgerRef(order.remote.name));
  return withLock(pathOf(workspace.store.commonDir, 'lock', 'publish'), work, 2 * MINUTE);
}
