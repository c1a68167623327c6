import * as v from 'valibot';
import { attempt } from '../host/errors.ts';
import { parseChecked } from './disk.ts';
import { logError } from './error-log.ts';
import { pathOf } from './layout.ts';
import type { Store } from './records.ts';

/** A value that can be worked out again, so that losing it, or failing to save it, stops nothing. */
export interface Cache<T> {
  read(): T | undefined;
  write(value: T): void;
  forget(): void;
}

export function cache<T>(store: Store, name: string, schema: v.GenericSchema<unknown, T>): Cache<T> {
  return cacheAt(store, pathOf(store.commonDir, 'cache', encodeURIComponent(name)), schema);
}

export function cacheAt<T>({ commonDir, disk }: Store, file: string, schema: v.GenericSchema<unknown, T>): Cache<T> {
  const orLog = <R>(work: () => R): R | undefined => {
    try {
      return work();
    } catch (error) {
      return void logError(commonDir, 'cache', error);
    }
  };
  return {
    read: () => orLog(() => parseChecked(schema, disk.read(file))),
    write: (value) => orLog(() => disk.write(file, JSON.stringify(value))),
    forget: () => orLog(() => disk.remove(file)),
  };
}

export function cacheNames({ commonDir, disk }: Store): string[] {
  return disk.list(pathOf(commonDir, 'cache')).map((name) => attempt(() => decodeURIComponent(name)) ?? name);
}

/** What has been said on one topic, so that nothing is said twice. */
export interface Told {
  has(item: string): boolean;
  /** Records these as said, and is true if any was new. Of earlier items, only those in `keeping` are remembered. */
  tell(items: string[], keeping?: string[]): boolean;
  forget(): void;
}

export function told(store: Store, topic: string): Told {
  const file = cache(store, `told ${topic}`, v.array(v.string()));
  const said = new Set(file.read());
  return {
    has: (item) => said.has(item),
    tell(items, keeping = []) {
      if (items.every((item) => said.has(item))) return false;
      file.write([...new Set([...items, ...keeping.filter((item) => said.has(item))])]);
      for (const item of items) said.add(item);
      return true;
    },
    forget: file.forget,
  };
}
