import { statSync } from 'node:fs';
import { namedRepo } from '../lib/git/named-repo.ts';
import { findRepo } from '../lib/git/repo.ts';
import { isSudoUsers } from '../lib/host/permissions.ts';

/** Makes the current directory the one place that says which repository a command is about, or refuses to run. */
export function enterRepo(): void {
  const named = namedRepo();
  if (named && named.gitDir !== findRepo('.')?.gitDir) process.chdir(named.root);
  delete process.env.GIT_DIR;
  delete process.env.GIT_WORK_TREE;

  const repo = process.env.SUDO_UID ? findRepo('.') : undefined;
  if (repo && isSudoUsers(statSync(repo.commonDir))) {
    throw new Error(
      `${repo.root} is yours, and root would leave files there that you cannot change. Run this without sudo.`,
    );
  }
}
