import { existsSync, renameSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import * as v from 'valibot';
import { attempt } from '../host/errors.ts';
import { isWithin, listNames, overwrite, readText, removeFile, replaceFile } from '../host/files.ts';
import { withLock } from '../host/lock.ts';
import { makeDirectory } from '../host/permissions.ts';

/** How a store reaches its files. */
export interface Disk {
  read(path: string): string | undefined;
  list(directory: string): string[];
  /** Changes whenever the file does. Nothing if that cannot be told. */
  stamp(path: string): string | undefined;
  /** Readers see the old text or the new, never a part. */
  write(path: string, text: string): void;
  /** In place: it is quicker, needs no free space, and leaves the end of a longer text. */
  overwrite(path: string, text: string): void;
  remove(path: string): void;
  makeDirectory(path: string, mode?: number): void;
  /** Deletes the directory, or with `keptAs` renames it. */
  removeDirectory(path: string, keptAs?: string): void;
  /** Now, by the clock that stamps files, which on a file server or in a virtual machine is not this process's. */
  touch(path: string): number;
  lock<T>(path: string, work: () => Promise<T>, patience?: number): Promise<T>;
}

export const realDisk: Disk = {
  read: readText,
  list: listNames,
  stamp(path) {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && `${stats.ino} ${stats.ctimeMs} ${stats.size}`;
  },
  write: replaceFile,
  overwrite,
  remove: removeFile,
  makeDirectory: (path, mode) => void makeDirectory(path, mode),
  removeDirectory(path, keptAs) {
    if (keptAs) return renameSync(path, keptAs);
    // A hook's directory is most often empty, and `rmSync` has a module to load.
    attempt(() => rmdirSync(path));
    if (existsSync(path)) rmSync(path, { recursive: true, force: true });
  },
  touch(path) {
    overwrite(path, '\n');
    return statSync(path).ctimeMs;
  },
  lock: withLock,
};

/** Reads the real files and keeps every change in memory. A command that must not write runs the usual code on this. */
export function scratchDisk(): Disk {
  const changed = new Map<string, string | undefined>();
  const removed: string[] = [];
  const isRemoved = (path: string): boolean => removed.some((directory) => isWithin(path, directory));
  const write = (path: string, text?: string): void => void changed.set(path, text);
  return {
    read: (path) => (changed.has(path) || isRemoved(path) ? changed.get(path) : readText(path)),
    list(directory) {
      const names = new Set(isRemoved(directory) ? [] : listNames(directory));
      for (const [path, text] of changed)
        if (dirname(path) === directory) names[text === undefined ? 'delete' : 'add'](basename(path));
      return [...names];
    },
    stamp: (path) => (changed.has(path) || isRemoved(path) ? undefined : realDisk.stamp(path)),
    write,
    overwrite: write,
    remove: write,
    makeDirectory() {},
    removeDirectory: (path) => void removed.push(path),
    touch: () => Date.now(),
    lock: (_path, work) => work(),
  };
}

/** The value in a private file. Nothing if the file is absent, is not JSON or does not match its schema. */
export function parseChecked<T>(schema: v.GenericSchema<unknown, T>, text: string | undefined): T | undefined {
  if (text === undefined) return undefined;
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), text, { abortEarly: true });
  return result.success ? result.output : undefined;
}
