import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isMissing, messageOf } from '../host/errors.ts';
import { ifPresent, removeFile } from '../host/files.ts';
import { formatSize } from '../host/units.ts';

// Files that belong to the user, and that may be links into a dotfiles repository or hold secrets.

const MAX_BYTES = 1024 * 1024;

/** Where a write would land, also for a file that is not there yet. */
export function realPath(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch (error) {
    // A loop or a locked directory is reported by whatever reads the file.
    if (!isMissing(error)) return path;
  }
  const directory = realPath(dirname(path));
  const target = ifPresent(() => fs.lstatSync(path))?.isSymbolicLink() && fs.readlinkSync(path);
  return target ? realPath(resolve(directory, target)) : join(directory, basename(path));
}

export function readUserFile(path: string): string | undefined {
  const file = ifPresent(() => fs.statSync(path));
  if (!file) return undefined;
  if (!file.isFile()) throw new Error('not a regular file');
  if (file.size > MAX_BYTES) throw new Error(`over the limit of ${formatSize(MAX_BYTES)}`);
  const bytes = fs.readFileSync(path);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error('not saved as UTF-8');
  return bytes.toString();
}

/** Runs `work`, and names the file in whatever goes wrong. */
export function aboutFile<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new Error(`${path}: ${messageOf(error)}`);
  }
}

export function missingDirectories(path: string): number {
  return fs.existsSync(dirname(path)) ? 0 : 1 + missingDirectories(dirname(path));
}

export function requireWritable(path: string): void {
  const existing = (at: string): string => (fs.existsSync(at) ? at : existing(dirname(at)));
  const directory = existing(dirname(path));
  if (!fs.statSync(directory).isDirectory()) throw new Error(`${directory} is not a directory`);
  try {
    for (const at of [existing(path), directory]) fs.accessSync(at, fs.constants.W_OK);
  } catch {
    throw new Error('read-only');
  }
}

/** Whole or not at all, with the mode and owner that the file had. */
export function writeUserFile(path: string, text: string | Buffer): void {
  const old = ifPresent(() => fs.statSync(path));
  const draft = `${path}.${process.pid}~`;
  fs.mkdirSync(dirname(path), { recursive: true });
  try {
    fs.writeFileSync(draft, text, { flag: 'wx', mode: old ? 0o600 : 0o666 });
    if (old && process.getuid?.() === 0) fs.chownSync(draft, old.uid, old.gid);
    if (old) fs.chmodSync(draft, old.mode);
    fs.renameSync(draft, path);
  } finally {
    removeFile(draft);
  }
}

/** Removes a file, and as many of the directories above it as are empty, up to `directories`. */
export function removeUserFile(path: string, directories: number): void {
  removeFile(path);
  let directory = dirname(path);
  for (let left = directories; left > 0 && ifPresent(() => fs.readdirSync(directory))?.length === 0; left--) {
    fs.rmdirSync(directory);
    directory = dirname(directory);
  }
}
