import * as v from 'valibot';
import { lacksObjects } from '../git/partial.ts';
import { changedNotes, type Note } from '../ledger/notes.ts';
import { FORMAT_VERSION } from '../ledger/records.ts';
import { cache } from './cache.ts';
import type { Store } from './records.ts';

/** What one reader took from a ledger, by each note's path, and every clone that the ledger has known. */
interface Extract<T> {
  reader: string;
  commit: string;
  version: string;
  clones: string[];
  notes: Record<string, T>;
}

/** The notes were checked when they were read from git. Checking them again would cost what the cache saves. */
const ExtractSchema = v.object({
  reader: v.string(),
  commit: v.string(),
  version: v.string(),
  clones: v.array(v.string()),
  notes: v.custom((value) => value instanceof Object),
});

/**
 * What `pick` takes from each note of a ledger. The result is cached under `name` for as long as `version` stays the
 * same, and is then brought up to date from the notes that changed, so that a large team's ledger slows no hook.
 */
export async function extractNotes<T>(
  store: Store,
  name: string,
  { commit, version }: { commit: string; version: string },
  pick: (note: Note) => T | undefined,
): Promise<Extract<T>> {
  const reader = `${FORMAT_VERSION} ${store.clone}`;
  const extend = async (from?: Extract<T>): Promise<Extract<T>> => {
    const { notes, deleted } = await changedNotes(store.commonDir, from?.commit, commit);
    // A blob that is not here reads like one that is too large, and must not be cached as that.
    if (notes.some(({ content }) => content === 'oversized') && (await lacksObjects(store.commonDir, commit)))
      throw new Error('this clone lacks some of its notes, which `git gate sync` fetches');
    const kept = from?.notes ?? {};
    const clones = new Set(from?.clones);
    for (const path of deleted) delete kept[path];
    for (const note of notes) {
      if (typeof note.content !== 'string') clones.add(note.content.clone);
      const picked = pick(note);
      if (picked !== undefined) kept[note.path] = picked;
      else if (from) delete kept[note.path];
    }
    return { reader, commit, version, clones: [...clones], notes: kept };
  };

  const file = cache(store, name, ExtractSchema as v.GenericSchema<unknown, Extract<T>>);
  const last = file.read();
  if (last?.reader === reader && last.version === version) return last;
  // The commit that was read last may have been pruned.
  const fresh = (last?.reader === reader && (await extend(last).catch(() => undefined))) || (await extend());
  file.write(fresh);
  return fresh;
}
