import type { Proc } from '../host/platform.ts';
import { ancestors } from '../host/processes.ts';

/** The nearest ancestor that is this git command. Git runs an alias as a child, with its arguments spelt out. */
export async function callingGit(subcommand: 'push' | 'rebase'): Promise<Proc | undefined> {
  const pattern = new RegExp(`(^|/)git(-| (.* )?)${subcommand}( |$)`);
  return (await ancestors()).find((ancestor) => pattern.test(ancestor.command()));
}

/** Git tells its hook nothing of a dry run. It accepts `-n` among other letters, and any prefix from `--dr` on. */
export function isDryRun(push: Proc): boolean {
  return / (--dr[a-z-]*|-[a-z46]*n[a-z46]*)( |$)/.test(push.command());
}

export interface PushedRef {
  /** The local branch, if one was named. */
  branch?: string;
  commit: string;
  remoteRef: string;
  deleted: boolean;
}

/** What git writes to pre-push. `current` is the branch that HEAD stands for. */
export function parsePushedRefs(input: string, current: string | undefined): PushedRef[] {
  return [...input.matchAll(/^(.+) ([0-9a-f]{40,}) (\S+) [0-9a-f]{40,}$/gm)].map(
    ([, local = '', commit = '', remoteRef = '']) => ({
      branch: local === 'HEAD' || local === '@' ? current : branchOf(local),
      commit,
      remoteRef,
      deleted: /^0+$/.test(commit),
    }),
  );
}

export function branchOf(ref: string): string | undefined {
  return /^refs\/heads\/(.+)/.exec(ref)?.[1];
}
