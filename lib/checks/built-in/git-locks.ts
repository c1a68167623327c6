import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { isGateChild } from '../../evidence/gate-processes.ts';
import { requireFullView } from '../../evidence/presence.ts';
import { linkedWorktrees } from '../../git/repo.ts';
import { ifPresent, isWithin, listNames } from '../../host/files.ts';
import { ownLineage, platform } from '../../host/processes.ts';
import { MINUTE } from '../../host/units.ts';
import type { Check, CheckContext } from '../check.ts';
import { olderThan, staleLocks } from '../stale-locks.ts';

/** Editors keep these running for days, and they take no locks. */
const LOCKLESS_GIT =
  /^\S*git(-|( -[Cc] \S+| --\S+)* )(cat-file|check-ignore|check-attr|fsmonitor--daemon|credential-cache--daemon|gate)( |$)/;

const isLock = (name: string): boolean => name.endsWith('.lock');

const locksIn = (directory: string): string[] =>
  listNames(directory)
    .filter(isLock)
    .map((name) => `${directory}/${name}`);

/** A recursive `readdir` would look up each ref's type with a call of its own. */
function locksUnder(directory: string): string[] {
  return (ifPresent(() => readdirSync(directory, { withFileTypes: true })) ?? []).flatMap((entry) => {
    if (entry.isDirectory()) return locksUnder(`${directory}/${entry.name}`);
    return isLock(entry.name) ? `${directory}/${entry.name}` : [];
  });
}

function lockFiles(commonDir: string): string[] {
  const worktrees = listNames(`${commonDir}/worktrees`).map((name) => `${commonDir}/worktrees/${name}`);
  return [...[commonDir, `${commonDir}/reftable`, ...worktrees].flatMap(locksIn), ...locksUnder(`${commonDir}/refs`)];
}

async function isGitRunning({ repo, presences }: CheckContext): Promise<boolean> {
  await requireFullView(presences);
  const [procs, lineage] = await Promise.all([platform.list(), ownLineage()]);
  const gits = procs.filter(
    (proc) =>
      /^git(-|$)/.test(proc.name) && !lineage.has(proc.pid) && !LOCKLESS_GIT.test(proc.command()) && !isGateChild(proc),
  );
  const main = repo.commonDir.endsWith('/.git') ? dirname(repo.commonDir) : repo.commonDir;
  const roots = [repo.root, main, ...linkedWorktrees(repo.commonDir).map(({ root }) => root)];
  const directories = await platform.directories(gits.map(({ pid }) => pid));
  return [...directories.values()].some((directory) => roots.some((root) => isWithin(directory, root)));
}

export const locks: Check = {
  machineWide: () => true,
  async run(context, { max = 0, maxAge = 10 * MINUTE }) {
    const stale = olderThan(lockFiles(context.repo.commonDir), maxAge, context);
    if (stale.length <= max) return {};
    if (await isGitRunning(context)) {
      // That git may exit at any moment, and leave them.
      context.expiresAt(Date.now());
      return {};
    }
    return staleLocks(
      stale,
      'git lock file',
      { max, maxAge },
      'No git is running in this repository, so they can be removed.',
    );
  },
};
