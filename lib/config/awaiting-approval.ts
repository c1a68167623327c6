import { readRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { openStore } from '../store/open-store.ts';
import type { Config } from './load-config.ts';
import { pendingApprovals } from './trust.ts';
import { verifySetting } from './verify-setting.ts';

/** All that `git gate trust` offers: this worktree's commands, and the base's `gate.verify`. */
export async function awaitingApproval(repo: Repo, config: Config): ReturnType<typeof pendingApprovals> {
  const [store, refs] = await Promise.all([openStore(repo, 'read'), readRefs(repo)]);
  const verify = await verifySetting(store, refs, config).catch(() => undefined);
  return pendingApprovals(repo, config, verify?.committed ? verify.command : undefined);
}
