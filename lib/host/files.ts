import {
  closeSync,
  constants,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  type Stats,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, sep } from 'node:path';
import { codeOf, isMissing } from './errors.ts';
import { inheritAccess, makeDirectory } from './permissions.ts';

/** Runs a file operation for which "no such file" is an answer and not a failure. */
export function ifPresent<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export function readText(path: string): string | undefined {
  return ifPresent(() => readFileSync(path, 'utf8'));
}

/** Reads a file that only the gate writes. One that a power cut left half written counts as lost. */
export function readJson<T>(path: string): T | undefined {
  const text = readText(path);
  try {
    return text ? (JSON.parse(text) as T) : undefined;
  } catch {
    return undefined;
  }
}

export function listNames(directory: string): string[] {
  return ifPresent(() => readdirSync(directory)) ?? [];
}

export function removeFile(path: string): void {
  // Most that a hook removes is not there, and looking is several times quicker than the error.
  ifPresent(() => lstatSync(path, { throwIfNoEntry: false }) && unlinkSync(path));
}

function write(path: string, text: string | Buffer, flags: number | string): void {
  const directory = makeDirectory(dirname(path));
  const file = openSync(path, flags);
  try {
    inheritAccess(path, directory);
    writeFileSync(file, text);
  } finally {
    closeSync(file);
  }
}

export function writeText(path: string, text: string | Buffer): void {
  write(path, text, 'w');
}

/** False if the file is there already. A failure leaves no file behind. */
export function createFile(path: string, text: string): boolean {
  try {
    write(path, text, 'wx');
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    removeFile(path);
    throw error;
  }
}

export function appendText(path: string, text: string): void {
  write(path, text, 'a');
}

/**
 * Writes over the start of a file and leaves the rest. For the small files that every hook rewrites: truncating or
 * replacing one makes ext4 flush it, which takes milliseconds.
 */
export function overwrite(path: string, text: string): void {
  write(path, text, constants.O_WRONLY | constants.O_CREAT);
}

/** Readers see the old content or the new, never a part. The draft's name ends in `~`. */
export function replaceFile(path: string, text: string | Buffer): void {
  const draft = `${path}.${process.pid}~`;
  try {
    writeText(draft, text);
    renameSync(draft, path);
  } catch (error) {
    removeFile(draft);
    throw error;
  }
}

export function isWithin(path: string, directory: string): boolean {
  if (!path.startsWith(directory)) return false;
  return path.length === directory.length || path[directory.length] === sep || directory.endsWith(sep);
}

/** A deletion is dated by the nearest directory that is still there. */
export function nearestStats(path: string): Stats {
  return ifPresent(() => lstatSync(path)) ?? nearestStats(dirname(path));
}
