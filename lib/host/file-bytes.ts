import { closeSync, constants, fsyncSync, openSync, readSync, renameSync } from 'node:fs';
import { dirname } from 'node:path';
import { writeText } from './files.ts';

const CHUNK_BYTES = 256 * 1024;
let chunk: Buffer | undefined;

function withFile<T>(path: string | Buffer, work: (file: number) => T): T {
  // Without O_NONBLOCK, a file that has just become a fifo would hang the open.
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    return work(file);
  } finally {
    closeSync(file);
  }
}

/** The digest of `prefix` and then the file's bytes, however many there are. */
export function digestFile(algorithm: 'sha1' | 'sha256', path: Buffer, prefix = ''): string {
  const hash = process.getBuiltinModule('node:crypto').createHash(algorithm).update(prefix);
  chunk ??= Buffer.alloc(CHUNK_BYTES);
  const buffer = chunk;
  withFile(path, (file) => {
    for (let size = readSync(file, buffer); size > 0; size = readSync(file, buffer))
      hash.update(buffer.subarray(0, size));
  });
  return hash.digest('hex');
}

/** Returns once the file, or the directory's list of names, is on the disk. */
export function flush(path: string | Buffer): void {
  withFile(path, fsyncSync);
}

/** Like `replaceFile`, for a file that must also survive a power cut. */
export function saveDurably(path: string, value: unknown): void {
  writeText(`${path}~`, JSON.stringify(value));
  flush(`${path}~`);
  renameSync(`${path}~`, path);
  flush(dirname(path));
}
