import { chmodSync, lchownSync, mkdirSync, type Stats, statSync } from 'node:fs';
import { dirname } from 'node:path';

// Whoever can write to a repository must still be able to after the gate has run there as someone else.

const GROUP_WRITE = 0o020;
const GROUP_ALL = 0o070;
export const SETGID = 0o2000;
const STICKY = 0o1000;

const isRoot = (): boolean => process.getuid?.() === 0;

/** Whether this is root under sudo, and the file belongs to the user who ran sudo. Git lets root in there. */
export function isSudoUsers({ uid }: Stats): boolean {
  return uid !== 0 && isRoot() && process.env.SUDO_UID === String(uid);
}

/** Git makes a repository's directories like this under `core.sharedRepository`. */
export function isShared({ mode }: Stats): boolean {
  return (mode & (GROUP_WRITE | STICKY)) === GROUP_WRITE;
}

/** Gives a new file the owner of its directory if root made it, and the directory's permissions if that is shared. */
export function inheritAccess(path: string, directory: Stats, modeBits = 0o666): void {
  try {
    if (isRoot() && directory.uid !== 0) lchownSync(path, directory.uid, directory.gid);
    if (isShared(directory)) chmodSync(path, directory.mode & modeBits);
  } catch {
    // Another user made the file, or the file system has no owners.
  }
}

/**
 * Makes a directory for the gate's files, with any that are missing above it. Throws under sudo. In a shared
 * directory the group gets access whatever `mode` says.
 */
export function makeDirectory(path: string, mode = 0o777): Stats {
  const found = statSync(path, { throwIfNoEntry: false });
  if (found && isSudoUsers(found)) {
    throw Object.assign(new Error(`nothing is written to ${path} under sudo`), { code: 'EACCES' });
  }
  if (found) return found;
  const parent = makeDirectory(dirname(path));
  // `recursive` accepts a directory that another process has just made.
  mkdirSync(path, { recursive: true, mode });
  inheritAccess(path, parent, mode | SETGID | GROUP_ALL);
  return statSync(path);
}
