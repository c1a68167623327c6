import { chmodSync, lstatSync, readdirSync, rmdirSync, type Stats, unlinkSync } from 'node:fs';
import { ifPresent } from './files.ts';

/** A relative path with one character for each byte, since a file's name need not be UTF-8. The top is `''`. */
export type RawPath = string;

export interface Entry {
  path: RawPath;
  stats: Stats;
}

/** The path in a form that `node:fs` takes. Text is quicker, and is enough for a name in ASCII. */
export function under(root: string, path: RawPath): string | Buffer {
  if (!/[\x80-\xff]/.test(path)) return path ? `${root}/${path}` : root;
  return Buffer.concat([Buffer.from(root), Buffer.from(`/${path}`, 'latin1')]);
}

/** The path as text, which loses any bytes that are not UTF-8. */
export function readable(path: RawPath): string {
  return Buffer.from(path, 'latin1').toString();
}

export function childOf(directory: RawPath, name: RawPath): RawPath {
  return directory ? `${directory}/${name}` : name;
}

export function parentOf(path: RawPath): RawPath {
  return path.slice(0, Math.max(path.lastIndexOf('/'), 0));
}

export function statOf(root: string, path: RawPath): Stats | undefined {
  return ifPresent(() => lstatSync(under(root, path), { throwIfNoEntry: false }));
}

/** Parents come before their children. Follows no link, and enters only the directories that `enters` accepts. */
export function* walk(root: string, from: RawPath = '', enters = (_: Entry): boolean => true): Generator<Entry> {
  const queue = [from];
  for (const path of queue) {
    const stats = statOf(root, path);
    if (!stats) continue;
    yield { path, stats };
    if (!stats.isDirectory() || !enters({ path, stats })) continue;
    for (const name of ifPresent(() => readdirSync(under(root, path), 'latin1')) ?? []) queue.push(childOf(path, name));
  }
}

/** Stays on the file system that `root` is on. */
function walkOneDevice(root: string): Generator<Entry> {
  const device = statOf(root, '')?.dev;
  return walk(root, '', ({ stats }) => stats.dev === device);
}

export function sizeOfTree(root: string): number {
  let total = 0;
  for (const { stats } of walkOneDevice(root)) if (stats.isFile()) total += stats.size;
  return total;
}

/** Nothing can be added to a read-only directory or taken from it. Another user's stays as it is. */
export function openUp(root: string, { path, stats }: Entry): void {
  if (stats.isDirectory() && (stats.mode & 0o700) !== 0o700 && stats.uid === process.getuid?.())
    chmodSync(under(root, path), stats.mode | 0o700);
}

/** `rm -rf` that also takes read-only directories, and stops at another file system. */
export function removeTree(root: string): void {
  const directories: RawPath[] = [];
  for (const entry of walkOneDevice(root)) {
    openUp(root, entry);
    if (entry.stats.isDirectory()) directories.push(entry.path);
    else unlinkSync(under(root, entry.path));
  }
  for (const path of directories.reverse()) rmdirSync(under(root, path));
}
