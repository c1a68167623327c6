import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';

const TAIL_BYTES = 64 * 1024;

/** The end of a file that may be large, or nothing if it cannot be read. */
export function readTail(path: string): string {
  let file: number | undefined;
  try {
    file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const buffer = Buffer.allocUnsafe(TAIL_BYTES);
    const size = readSync(file, buffer, 0, TAIL_BYTES, Math.max(0, fstatSync(file).size - TAIL_BYTES));
    return buffer.toString('utf8', 0, size);
  } catch {
    return '';
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
