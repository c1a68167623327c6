import { coalesceByKey } from '../host/coalesce.ts';
import { digestFile } from '../host/file-bytes.ts';
import type { RawPath } from '../host/tree.ts';
import { HOUR } from '../host/units.ts';
import { asLines } from './history.ts';
import { formatOf } from './objects.ts';
import type { Repo } from './repo.ts';
import { git, gitBytes } from './run.ts';
import type { Change } from './status.ts';

export interface Tracked {
  blob: string;
  isSubmodule?: boolean;
}

export async function trackedFiles(repo: Repo): Promise<Map<RawPath, Tracked>> {
  const listing = (await gitBytes(repo, ['ls-files', '-z', '--stage'])).toString('latin1');
  return new Map(
    [...listing.matchAll(/(\d+) (\w+) \d\t([^\0]*)\0/g)].map(([, mode, blob = '', path = '']) => [
      path,
      { blob, isSubmodule: mode === '160000' },
    ]),
  );
}

/** The files that git neither tracks nor ignores: all that `readStatus` finds where no tracked file has changed. */
export async function untrackedFiles(repo: Repo): Promise<Change[]> {
  const listing = await git(repo, ['ls-files', '-z', '--others', '--exclude-standard'], {
    env: { GIT_WORK_TREE: repo.root },
  });
  return listing.split('\0').flatMap((path) => (path ? { path, untracked: true, deleted: false } : []));
}

/** Whether the file's own bytes are that blob. No filter or line-ending rule has a say. */
export function isBlob(path: string | Buffer, size: number, blob: string): boolean {
  return digestFile(formatOf(blob), path, `blob ${size}\0`) === blob;
}

/** The sizes of those objects that the repository has. */
export async function objectSizes(commonDir: string, names: Iterable<string>): Promise<Map<string, number>> {
  const input = asLines(new Set(names));
  if (!input) return new Map();
  const listing = await git({ commonDir }, ['cat-file', '--buffer', '--batch-check'], { input });
  return new Map([...listing.matchAll(/^(\w+) \w+ (\d+)$/gm)].map(([, id = '', size]) => [id, Number(size)]));
}

/** The same for callers that run side by side, each of which may be told of the others' objects too. */
export const sharedObjectSizes = coalesceByKey((commonDir, lists: string[][]) => objectSizes(commonDir, lists.flat()));

const BATCH_BYTES = 32 * 1024 * 1024;

/** Each file with its blob's bytes, read a batch at a time. */
export async function* withBytes<File extends { blob: string; size: number }>(
  commonDir: string,
  files: File[],
): AsyncGenerator<[File, Buffer]> {
  for (let from = 0, to = 0; from < files.length; from = to) {
    for (let bytes = 0; to < files.length && bytes < BATCH_BYTES; to++) bytes += files[to]?.size ?? 0;
    const batch = files.slice(from, to);
    const output = await gitBytes({ commonDir }, ['--no-replace-objects', 'cat-file', '--buffer', '--batch'], {
      input: asLines(batch.map(({ blob }) => blob)),
      maxBytes: Number.POSITIVE_INFINITY,
      timeout: HOUR,
    });
    let at = 0;
    for (const file of batch) {
      const header = `${file.blob} blob ${file.size}\n`;
      if (output.toString('latin1', at, at + header.length) !== header)
        throw new Error(`git has lost blob ${file.blob}`);
      at += header.length + file.size + 1;
      yield [file, output.subarray(at - file.size - 1, at - 1)];
    }
  }
}
