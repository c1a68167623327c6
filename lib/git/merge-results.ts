import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeText } from '../host/files.ts';
import { SECOND } from '../host/units.ts';
import { asLines } from './history.ts';
import { git, tryGit } from './run.ts';

/** A driver such as `merge=ours` drops one side's change and calls the merge clean. */
async function withoutDrivers(commonDir: string): Promise<string[]> {
  const { stdout } = await tryGit({ commonDir }, ['config', '--name-only', '--get-regexp', '^merge\\..*\\.driver$']);
  return stdout
    .toString()
    .split('\n')
    .flatMap((key) => (key ? `${key}=false` : []));
}

/** For each commit, the tree that merging it into `tip` would give, or nothing if they conflict. */
export async function mergeResults(commonDir: string, tip: string, commits: string[]): Promise<(string | undefined)[]> {
  if (commits.length === 0) return [];
  // A trial merge writes objects, and the repository may be read-only.
  const scratch = mkdtempSync(join(tmpdir(), 'git-gate-merge-'));
  try {
    writeText(join(scratch, 'info/alternates'), `${join(commonDir, 'objects')}\n`);
    const output = await git({ commonDir }, ['merge-tree', '--stdin', '--name-only', '--no-messages'], {
      input: asLines(commits.map((commit) => `${tip} ${commit}`)),
      config: await withoutDrivers(commonDir),
      env: { GIT_OBJECT_DIRECTORY: scratch },
      timeout: (30 + commits.length) * SECOND,
    });
    return output.split('\0\0').map((result) => /^1\0(\w+)$/.exec(result)?.[1]);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
