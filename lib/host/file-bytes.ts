import { closeSync, constants, fsync, openSync, readSync, renameSync } from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { crypto } from './built-ins.ts';
import { writeText } from './files.ts';

const CHUNK_BYTES = 256 * 1024;
let chunk: Buffer | undefined;

// Without O_NONBLOCK, a file that has just become a fifo would hang the open.
const open = (path: string | Buffer): number => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);

/** The digest of `prefix` and then the file's bytes, however many there are. */
export function digestFile(algorithm: 'sha1' | 'sha256', path: string | Buffer, prefix = ''): string {
  const hash = crypto().createHash(algorithm).update(prefix);
  chunk ??= Buffer.alloc(CHUNK_BYTES);
  const file = open(path);
  try {
    for (let size = readSync(file, chunk); size > 0; size = readSync(file, chunk)) hash.update(chunk.subarray(0, size));
  } finally {
    closeSync(file);
  }
  return hash.digest('hex');
}

/** Resolves once the file, or the directory's list of names, is on the disk. */
export async function flush(path: string | Buffer): Promise<void> {
  const file = open(path);
  await promisify(fsync)(file).finally(() => closeSync(file));
}

/** Like `replaceFile`, for a file that must also survive a power cut. */
export async function saveDurably(path: string, value: unknown): Promise<void> {
  writeText(`${path}~`, JSON.stringify(value));
  await flush(`${path}~`);
  renameSync(`${path}~`, path);
  await flush(dirname(path));
}
