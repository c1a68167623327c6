import { mayPublish } from '../config/may-publish.ts';
import type { Workspace } from '../config/workspace.ts';
import { callingGit, isDryRun } from '../git/caller.ts';
import { unattendedGit } from '../git/network.ts';
import { findRemote, isPushDefault } from '../git/remote-config.ts';
import { startPublisher } from '../session/workers.ts';
import { told } from '../store/cache.ts';
import { followSessions } from '../store/publishing.ts';
import { NOT_SHARED_TOPIC, notSharedText } from './not-shared.ts';

// Publishing with nobody to ask. A push and the effects of a session each start a worker, and the worker publishes.

export async function publishUnattended(workspace: Workspace): Promise<void> {
  const { repo, config, store } = workspace;
  const remote = mayPublish(config) && !store.readOnly && (await findRemote(repo, config.remote));
  if (!remote) return;
  const { share } = await import('./share.ts');
  await share(workspace, { remote, intent: 'follow', run: unattendedGit(repo) });
}

/** Someone who pushes to a fork has either named the team's remote in `gate.remote`, or made the fork their default. */
async function isTeamWork({ repo, config }: Workspace, remote: string): Promise<boolean> {
  return remote === config.remote || config.remote !== 'origin' || isPushDefault(repo, remote);
}

/** Has the ledger published once the user's push to `remote` is over. Returns what to tell them of an earlier failure. */
export async function publishAfterPush(workspace: Workspace, remote: string): Promise<string> {
  const { repo, config, store } = workspace;
  if (!mayPublish(config) || store.readOnly || !(await isTeamWork(workspace, remote))) return '';
  const push = await callingGit('push');
  if (!push || isDryRun(push)) return '';
  const failure = notSharedText(store, config);
  followSessions(store);
  startPublisher(store.commonDir, repo, ['--after', String(push.pid)]);
  return failure && told(store, NOT_SHARED_TOPIC).tell([config.remote]) ? `git gate: ${failure}` : '';
}
