import { existsSync, statSync } from 'node:fs';
import { readText } from '../host/files.ts';
import type { Repo } from './repo.ts';
import { resolveName } from './run.ts';

export type Operation = 'rebase' | 'am' | 'merge' | 'cherry-pick' | 'revert' | 'bisect';

/** The half-done operation in a worktree, if any. */
export async function operationIn(repo: Repo): Promise<Operation | undefined> {
  const has = (name: string): boolean => existsSync(`${repo.gitDir}/${name}`);
  // With reftable these two are refs and not files.
  const hasRef = async (name: string): Promise<boolean> =>
    existsSync(`${repo.commonDir}/reftable`) ? (await resolveName(repo, name)) !== undefined : has(name);

  if (has('rebase-apply/applying')) return 'am';
  if (has('rebase-merge') || has('rebase-apply')) return 'rebase';
  if (has('MERGE_HEAD')) return 'merge';
  const [picking, reverting] = await Promise.all([hasRef('CHERRY_PICK_HEAD'), hasRef('REVERT_HEAD')]);
  const todo = has('sequencer') ? readText(`${repo.gitDir}/sequencer/todo`) : undefined;
  if (reverting || todo?.startsWith('revert')) return 'revert';
  if (picking || todo) return 'cherry-pick';
  return has('BISECT_LOG') ? 'bisect' : undefined;
}

const STATE_FILES = [
  'rebase-merge',
  'rebase-apply',
  'sequencer',
  'MERGE_HEAD',
  'CHERRY_PICK_HEAD',
  'REVERT_HEAD',
  'BISECT_LOG',
];

/** When the half-done operation began, and when it last took a step. */
export function operationTimes({ gitDir }: Repo): number[] {
  return STATE_FILES.flatMap((name) => statSync(`${gitDir}/${name}`, { throwIfNoEntry: false }) ?? []).flatMap(
    ({ birthtimeMs, ctimeMs }) => [birthtimeMs, ctimeMs],
  );
}
