import { readJson, replaceFile } from '../host/files.ts';
import { changedNotes } from '../ledger/notes.ts';
import { FORMAT_VERSION, type Unreadable } from '../ledger/records.ts';
import { stateDir } from '../store/layout.ts';
import type { Store } from '../store/records.ts';

/** A note of the remote's ledger that bears this clone's id, or that cannot be read and so might. */
export interface RemoteNote {
  path: string;
  blob: string;
  unreadable?: Unreadable;
}

interface Reading {
  reader: string;
  tip: string;
  notes: RemoteNote[];
}

async function extend(store: Store, tip: string, from?: Reading): Promise<RemoteNote[]> {
  const { notes, deleted } = await changedNotes(store.commonDir, from?.tip, tip);
  const replaced = new Set([...deleted, ...notes.map(({ path }) => path)]);
  return [
    ...(from?.notes ?? []).filter(({ path }) => !replaced.has(path)),
    ...notes.flatMap(({ path, blob, content }): RemoteNote[] => {
      if (typeof content === 'string') return [{ path, blob, unreadable: content }];
      return content.clone === store.clone ? [{ path, blob }] : [];
    }),
  ];
}

/** Reads only what changed since the last publish, so that a large team's ledger does not slow each push. */
export async function remoteNotes(store: Store, tip: string): Promise<RemoteNote[]> {
  const file = stateDir(store.commonDir, 'cache', 'publish.json');
  const reader = `${FORMAT_VERSION} ${store.clone}`;
  const last = readJson<Reading>(file);
  // The last tip may have been pruned.
  const extended = last?.reader === reader ? await extend(store, tip, last).catch(() => undefined) : undefined;
  const notes = extended ?? (await extend(store, tip));
  replaceFile(file, JSON.stringify({ reader, tip, notes }));
  return notes;
}
