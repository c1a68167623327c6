import type { Workspace } from '../config/workspace.ts';
import type { NetworkGit } from '../git/network.ts';
import { readRefs } from '../git/refs.ts';
import type { RemoteConfig } from '../git/remote-config.ts';
import { messageOf } from '../host/errors.ts';
import { withLock } from '../host/lock.ts';
import { MINUTE } from '../host/units.ts';
import type { LedgerRecord } from '../ledger/records.ts';
import { recordLapses } from '../session/lapse.ts';
import { keptBranchList } from '../store/branch-list.ts';
import { told } from '../store/cache.ts';
import { fetchedLedgerRef } from '../store/fetched-ledgers.ts';
import { cloneId } from '../store/identity.ts';
import { pathOf } from '../store/layout.ts';
import { followedTest, followNoSession, followSessions, lastOutcome, saveOutcome } from '../store/publishing.ts';
import { markersWithFindings } from '../store/records.ts';
import { retireRemoved } from '../store/retention.ts';
import { transact } from '../store/transaction.ts';
import { LEDGER_GONE, NOT_SHARED_TOPIC } from './not-shared.ts';
import { type Publication, publish } from './publish.ts';
import { deleteRef, type RemoteLedger, remoteLedger } from './remote-ledger.ts';
import { nameBranches, type RemoteBranches } from './remote-names.ts';

export interface ShareOrder {
  remote: RemoteConfig;
  run: NetworkGit;
  /** `start` is a person's `sync`, which alone may create the ledger on the remote. `follow` is a worker's publish. */
  intent: 'fetch' | 'start' | 'follow';
}

export interface Shared {
  /** Whether the remote had a ledger. */
  found: boolean;
  publication?: Publication;
}

/** A worker keeps off the fetched ledger's ref: moving it under the user's own fetch would make that fetch fail. */
const BACKGROUND_REF = 'refs/gate/publishing/gate';

async function fetchLedger(
  { store }: Workspace,
  { remote }: ShareOrder,
  ledger: RemoteLedger,
): Promise<string | undefined> {
  const tip = await ledger.fetch();
  // What was read before the blobs were here counts them as unreadable.
  if (remote.partial) store.disk.removeDirectory(pathOf(store.commonDir, 'cache'));
  return tip;
}

/** The board keeps the list too, to tell which of the team's branches have left the remote. */
async function listBranches(
  { store }: Workspace,
  { remote }: ShareOrder,
  ledger: RemoteLedger,
): Promise<RemoteBranches> {
  const at = Date.now();
  const branches = await ledger.branches();
  keptBranchList(store, remote.name).write({ at, branches: [...branches.keys()], tips: [...branches.values()] });
  return branches;
}

/** Brings the records up to date with the repository and the remote, and publishes them on `tip`. */
async function send(opened: Workspace, order: ShareOrder, ledger: RemoteLedger, tip?: string): Promise<Publication> {
  const { store, repo, config } = opened;
  const { intent } = order;
  if (intent === 'start' || config.publish === 'always') followSessions(store);
  const isFollowed = followedTest(store);
  const branches = await listBranches(opened, order, ledger);
  // The remote may have taken a while, in which an agent has committed.
  const workspace = { ...opened, refs: await readRefs(repo) };
  await transact(store, (transaction) => retireRemoved(transaction, markersWithFindings(store)));
  await recordLapses(workspace);
  await nameBranches(workspace, branches);
  // A session that went out with another one's news would stay on the team's board as it was just then.
  const isDue = (record: LedgerRecord): boolean =>
    intent === 'start' || record.kind !== 'session' || isFollowed(record);
  return publish(workspace, ledger, tip, isDue);
}

/** Publishes, and remembers how that went. */
async function exchange(workspace: Workspace, order: ShareOrder, ledger: RemoteLedger): Promise<Shared> {
  const { store, refs } = workspace;
  const outcome = { at: Date.now(), remote: order.remote.name };
  // With no sign that anyone shares here, a failure has kept nothing from anyone.
  let isShared = refs.tips.has(fetchedLedgerRef(outcome.remote)) || lastOutcome(store)?.remote === outcome.remote;
  try {
    const tip = await fetchLedger(workspace, order, ledger);
    if (!tip && order.intent === 'follow') {
      followNoSession(store);
      if (!refs.tips.has(fetchedLedgerRef(outcome.remote))) {
        if (lastOutcome(store)?.failure === LEDGER_GONE) saveOutcome(store, outcome);
        return { found: false };
      }
      // Nothing would ever clear the debt in that copy.
      await deleteRef(workspace.repo, fetchedLedgerRef(outcome.remote));
      throw new Error(LEDGER_GONE);
    }
    isShared = true;
    const publication = await send(workspace, order, ledger, tip);
    saveOutcome(store, outcome);
    told(store, NOT_SHARED_TOPIC).forget();
    return { found: tip !== undefined, publication };
  } catch (error) {
    if (isShared) saveOutcome(store, { ...outcome, failure: messageOf(error) });
    if (order.intent === 'start') throw error;
    return { found: isShared };
  }
}

/** Fetches the remote's ledger and publishes this clone's records. One at a time, so that none sends older ones. */
export function share(workspace: Workspace, order: ShareOrder): Promise<Shared> {
  const { store, repo } = workspace;
  const { remote, run, intent } = order;
  const background = intent === 'follow';
  const askedAt = Date.now();
  const work = async (): Promise<Shared> => {
    const { at = 0, failure } = lastOutcome(store) ?? {};
    // Of ten workers that queue, the first one to begin carries the news of them all.
    if (background && askedAt < at && at <= Date.now()) return { found: !failure };
    // Another publisher of this clone may have taken a new id while this one waited.
    store.clone = await cloneId(store.commonDir, store.disk);
    const into = background ? BACKGROUND_REF : fetchedLedgerRef(remote.name);
    const ledger = await remoteLedger(repo, remote, { run, into, background });
    if (intent === 'fetch') {
      const found = (await fetchLedger(workspace, order, ledger)) !== undefined;
      if (found) await listBranches(workspace, order, ledger);
      return { found };
    }
    return exchange(workspace, order, ledger).finally(() => background && deleteRef(repo, BACKGROUND_REF));
  };
  return withLock(pathOf(store.commonDir, 'lock', 'publish'), work, 2 * MINUTE);
}
