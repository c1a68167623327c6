import { readlinkSync, renameSync, rmdirSync, unlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from './errors.ts';
import { execTethered } from './exec.ts';
import { digestFile, flush } from './file-bytes.ts';
import { type Entry, openUp, readable, removeTree, statOf, under, walk } from './tree.ts';
import { DAY } from './units.ts';

/** False if the two lie on different file systems. */
export function tryRename(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if (codeOf(error) === 'EXDEV') return false;
    throw error;
  }
}

/** A fifo or a socket holds no bytes, so there is nothing of it to compare. */
function isCopied(from: string, to: string, { path, stats }: Entry): boolean {
  const [original, copy] = [under(from, path), under(to, path)];
  const copied = statOf(to, path);
  if (stats.isDirectory()) return copied?.isDirectory() ?? false;
  if (stats.isSymbolicLink())
    return copied?.isSymbolicLink() === true && readlinkSync(original, 'latin1') === readlinkSync(copy, 'latin1');
  if (!stats.isFile()) return true;
  return copied?.isFile() === true && digestFile('sha256', original) === digestFile('sha256', copy);
}

/** Copies a tree to another file system. `to` appears only once all of it is on the disk and has been compared. */
export async function copyTree(from: string, to: string, draft: string): Promise<void> {
  removeTree(draft);
  try {
    // Node's own copy takes no fifos, hard links, extended attributes or names that are not UTF-8.
    const { code, stderr } = await execTethered('cp', ['-a', from, draft], { cwd: '/', timeout: DAY });
    if (code !== 0) throw new Error(stderr.trim().split('\n')[0] || `cp exited with ${code}`);
    for (const entry of walk(from)) {
      if (!isCopied(from, draft, entry)) throw new Error(`${readable(entry.path)} changed while it was being copied`);
      if (entry.stats.isFile() || entry.stats.isDirectory()) await flush(under(draft, entry.path));
    }
    renameSync(draft, to);
  } catch (error) {
    removeTree(draft);
    throw error;
  }
  await flush(dirname(to));
}

/** Removes from `original` what `copy` also has. False if something stays, such as a file written after the copy. */
export function removeCopied(original: string, copy: string): boolean {
  const directories: Entry[] = [];
  try {
    for (const entry of walk(original)) {
      openUp(original, entry);
      if (entry.stats.isDirectory()) directories.push(entry);
      else if (isCopied(original, copy, entry)) unlinkSync(under(original, entry.path));
    }
    for (const { path } of directories.reverse()) rmdirSync(under(original, path));
    return true;
  } catch {
    return false;
  }
}
