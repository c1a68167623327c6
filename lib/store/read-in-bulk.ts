import * as v from 'valibot';
import { cache } from './cache.ts';
import { STORE_VERSION } from './layout.ts';
import type { Store } from './records.ts';

/** With fewer files than this to read, a copy of them saves nothing. */
const WORTH_A_COPY = 30;

type Entry<T> = [name: string, stamp: string, value: T];

/**
 * What `read` makes of each of these files. Opening and checking a file takes ten times as long as looking at its
 * stamp, so one cache holds a copy of the whole `set`, and only those whose stamp has changed are read again.
 */
export function readInBulk<T>(
  store: Store,
  set: string,
  directory: string,
  names: string[],
  read: (path: string) => T | undefined,
): T[] {
  // Each value was checked when it was read, and a copy that was cut short does not parse.
  const file = cache(store, `copy ${STORE_VERSION} ${set}`, v.custom<Entry<T>[]>(Array.isArray));
  const copied = new Map(file.read()?.map((entry) => [entry[0], entry]));
  const entries: Entry<T>[] = [];
  let reread = 0;
  for (const name of names) {
    const path = `${directory}/${name}`;
    const stamp = store.disk.stamp(path);
    const known = copied.get(name);
    copied.delete(name);
    if (stamp && known?.[1] === stamp) entries.push(known);
    else {
      reread++;
      const value = read(path);
      if (value) entries.push([name, stamp ?? '', value]);
    }
  }
  // What was deleted must not live on in the copy.
  if (!store.readOnly && (reread >= WORTH_A_COPY || copied.size > 0)) file.write(entries);
  return entries.map((entry) => entry[2]);
}
