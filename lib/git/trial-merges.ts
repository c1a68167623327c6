import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { once } from '../host/async.ts';
import { os } from '../host/built-ins.ts';
import { writeText } from '../host/files.ts';
import { removeTree } from '../host/tree.ts';
import { SECOND } from '../host/units.ts';
import { asLines } from './history.ts';
import { topOf } from './repo.ts';
import { type GitOptions, git, tryGit } from './run.ts';

export interface MergeResult {
  /** Absent if the two conflict. */
  tree?: string;
  conflicts: string[];
}

/** Merges that leave nothing in the repository, which may be read-only. */
export interface TrialMerges {
  /** What merging each pair of commits would give. */
  merge(pairs: [string, string][]): Promise<MergeResult[]>;
  /** Runs git where it can read the trees that `merge` has made. */
  git(args: string[]): Promise<string>;
}

/** A driver is the user's program, and one such as `merge=ours` drops a change. Git's text merge stands in for each. */
async function withoutDrivers(commonDir: string): Promise<string[]> {
  const { stdout } = await tryGit({ commonDir }, ['config', '--name-only', '--get-regexp', '^merge\\..*\\.driver$'], {
    blocking: true,
  });
  return stdout
    .toString()
    .split('\n')
    .flatMap((key) => (key ? `${key}=git merge-file -q %A %O %B || exit 1` : []));
}

function resultOf(record: string): MergeResult {
  const [isClean, tree, ...files] = record.split('\0');
  // Some conflicts, such as a directory that was split in two, are in no one file.
  return isClean === '1' ? { tree, conflicts: [] } : { conflicts: files.length > 0 ? files : ['.'] };
}

export async function withTrialMerges<T>(commonDir: string, work: (trials: TrialMerges) => Promise<T>): Promise<T> {
  let scratch: string | undefined;
  // The scratch directory takes a merge's objects, and the files that git hands to a driver.
  const inScratch = (args: string[], options?: GitOptions): Promise<string> => {
    if (!scratch) {
      scratch = mkdtempSync(join(os().tmpdir(), 'git-gate-merge-'));
      writeText(join(scratch, 'info/alternates'), `${join(commonDir, 'objects')}\n`);
    }
    return git({ root: scratch }, args, {
      ...options,
      env: { GIT_DIR: commonDir, GIT_OBJECT_DIRECTORY: scratch },
    });
  };
  const config = once(async () => [
    ...(await withoutDrivers(commonDir)),
    // With `merge=union` on a changelog, the user's own merge has no conflict there.
    `core.attributesFile=${join(topOf(commonDir).root, '.gitattributes')}`,
    // It would run the user's filters.
    'merge.renormalize=false',
    // What it writes is thrown away.
    'core.looseCompression=0',
  ]);
  const merge: TrialMerges['merge'] = async (pairs) => {
    if (pairs.length === 0) return [];
    const output = await inScratch(['merge-tree', '--stdin', '--name-only', '--no-messages'], {
      input: asLines(pairs.map((pair) => pair.join(' '))),
      config: await config(),
      timeout: (30 + pairs.length) * SECOND,
    });
    return output.split('\0\0').slice(0, pairs.length).map(resultOf);
  };
  try {
    return await work({ merge, git: inScratch });
  } finally {
    if (scratch) removeTree(scratch);
  }
}
