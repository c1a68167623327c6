import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { os } from '../host/built-ins.ts';
import { memo } from '../host/memo.ts';
import { parentOf, type RawPath, statOf } from '../host/tree.ts';
import { isPlainIndex } from './plain-index.ts';
import type { Repo } from './repo.ts';
import { git, gitBytes, NO_HOOKS } from './run.ts';

/** The entries of the index at which `git status` can miss work. */
export interface BlindSpots {
  /** Marked assume-unchanged, or marked skip-worktree and yet on the disk. */
  unwatched: RawPath[];
  submodules: RawPath[];
}

/** An entry of `ls-files -v --stage` that has either mark, or is a submodule. No other entry becomes a string. */
const BLIND_SPOT = /\0(?=[a-zS]|. 160000)(.) (\d+) \w+ 0\t([^\0]*)/g;

export async function readBlindSpots(repo: Repo, timeout?: number): Promise<BlindSpots> {
  const spots: BlindSpots = { unwatched: [], submodules: [] };
  if (isPlainIndex(repo.gitDir)) return spots;
  const env = { GIT_WORK_TREE: repo.root };
  const listing = await gitBytes(repo, ['ls-files', '-z', '-v', '--stage', '--sparse'], { timeout, env });
  // A sparse checkout leaves out whole directories, so one look serves all the files in each.
  const looked = memo<boolean>();
  const isThere = (path: RawPath): boolean => statOf(repo.root, path) !== undefined;
  const isOnDisk = (path: RawPath): boolean => looked(parentOf(path), () => isThere(parentOf(path))) && isThere(path);

  for (const [, tag, mode, path = ''] of `\0${listing.toString('latin1')}`.matchAll(BLIND_SPOT)) {
    if (mode === '160000') spots.submodules.push(path);
    // Git itself looks into a sparse directory that is on the disk.
    if (tag === 'h' || (tag !== 'H' && !path.endsWith('/') && isOnDisk(path))) spots.unwatched.push(path);
  }
  return spots;
}

/** Runs `work` on a temporary copy of the index, in which these paths have neither mark. */
export async function withAllWatched<T>(repo: Repo, paths: RawPath[], work: (index: string) => Promise<T>): Promise<T> {
  const directory = mkdtempSync(join(os().tmpdir(), 'git-gate-index-'));
  const index = join(directory, 'index');
  try {
    // Git reads again every file that is as new as the index, so the copy keeps the index's time.
    cpSync(join(repo.gitDir, 'index'), index, { preserveTimestamps: true });
    for (const flag of ['--no-assume-unchanged', '--no-skip-worktree']) {
      await git(repo, ['update-index', flag, '-z', '--stdin'], {
        input: Buffer.from(paths.join('\0'), 'latin1'),
        env: { GIT_WORK_TREE: repo.root, GIT_INDEX_FILE: index },
        // A split index would write its other half into the repository.
        config: [NO_HOOKS, 'core.splitIndex=false'],
      });
    }
    return await work(index);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
