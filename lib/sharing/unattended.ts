import type { Workspace } from '../config/workspace.ts';
import { callingGit, isDryRun, isMirroring, type PushedRef } from '../git/caller.ts';
import { unattendedGit } from '../git/network.ts';
import { LEDGER_REF } from '../git/refs.ts';
import { findRemote } from '../git/remote-config.ts';
import { withDeadline } from '../host/async.ts';
import { messageOf } from '../host/errors.ts';
import { processStart, startWorker } from '../host/self.ts';
import { plain } from '../host/text.ts';
import { SECOND } from '../host/units.ts';
import { told } from '../store/cache.ts';
import { logError } from '../store/error-log.ts';
import { fetchedLedgerRef } from '../store/team-notes.ts';
import { mayPublish, NOT_SHARED_TOPIC, type Progress, type Shared, type ShareOrder, share } from './share.ts';

// Publishing with nobody to ask: from pre-push, and from a worker.

/** Counted from the start of the hook. It leaves a slow machine room within the five seconds that are promised. */
const PUSH_BUDGET = 3.5 * SECOND;
/** A remote that was given less than this is not to blame: the machine was busy, and a worker tries again. */
const SILENT = 2.8 * SECOND;
const NOTICEABLE = 0.4 * SECOND;

export async function publishUnattended(
  workspace: Workspace,
  order: Pick<ShareOrder, 'background' | 'pushed' | 'progress'>,
): Promise<Shared | undefined> {
  const { repo, config } = workspace;
  const remote = mayPublish(config) && (await findRemote(repo, config.remote));
  return remote ? share(workspace, { ...order, remote, intent: 'publish', run: unattendedGit(repo) }) : undefined;
}

/** Publishes ahead of the user's push to `remote`. Returns what to tell the user, which is nearly always nothing. */
export async function publishWithPush(workspace: Workspace, remote: string, pushed: PushedRef[]): Promise<string> {
  const { repo, config, refs } = workspace;
  if (remote !== config.remote || !mayPublish(config) || workspace.store.readOnly) return '';
  const push = await callingGit('push');
  if (!push || isDryRun(push)) return '';
  const afterPush = (): string => {
    startWorker(['worker', 'publish', '--after', String(push.pid)], repo.root);
    return '';
  };
  // Git has already read the remote's refs, and would fail on one that has moved since.
  if (isMirroring(push) || pushed.some(({ remoteRef }) => remoteRef === LEDGER_REF)) return afterPush();

  const hadLedger = refs.tips.has(fetchedLedgerRef(remote));
  const slowAndEmpty = told(workspace.store, 'slow and empty');
  // Where nobody shares, no push waits for a second connection only to learn that again.
  if (!hadLedger && slowAndEmpty.has(remote)) return afterPush();

  const progress: Progress = {};
  const waited = (): number => Date.now() - (progress.askedAt ?? Date.now());
  try {
    const shared = await withDeadline<Shared | undefined | 'late'>(
      publishUnattended(workspace, { pushed: pushed.filter(({ deleted }) => !deleted), progress }),
      PUSH_BUDGET - (Date.now() - processStart()),
      () => 'late',
    );
    if (shared === 'late' && !progress.found && waited() > SILENT) throw new Error('no answer in time');
    if (shared === 'late' || shared?.withheld) return afterPush();
    if (progress.found || !shared) return '';
    if (hadLedger) throw new Error('it no longer has one');
    if (waited() > NOTICEABLE) slowAndEmpty.tell([remote]);
    return '';
  } catch (error) {
    // With no sign that anyone shares here, nothing was missed.
    if (!hadLedger && !progress.found) return '';
    logError(repo.commonDir, 'publish', error);
    if (!told(workspace.store, NOT_SHARED_TOPIC).tell([remote])) return '';
    return `git gate: the ledger was not shared with ${remote}: ${plain(messageOf(error), 300)}. Your push goes on. To share it: \`git gate sync\`.`;
  }
}
