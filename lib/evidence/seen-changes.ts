import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Repo } from '../git/repo.ts';
import type { Change, Status } from '../git/status.ts';
import { attempt } from '../host/errors.ts';
import { ifPresent } from '../host/files.ts';
import { digest } from '../host/hash.ts';
import { cacheAt } from '../store/cache.ts';
import { pathOf } from '../store/layout.ts';
import type { Store } from '../store/records.ts';
import { type Dating, dater } from './file-times.ts';

// `git stash pop` gives a file a new time though nothing in it has changed, and any work in a directory does the same to
// a deletion. So a change keeps the date that it had when the gate first saw it, for as long as it stays the same.

/** Past these, a change is dated afresh each time. */
const MAX_CHANGES = 500;
const MAX_BYTES = 256 * 1024;

const Seen = v.object({
  path: v.string(),
  committed: v.optional(v.string()),
  /** The file's mode and the digest of its bytes, as they were at `ctime`. */
  content: v.string(),
  ctime: v.optional(v.number()),
  times: v.array(v.number()),
  isLatest: v.optional(v.boolean()),
  wasDebt: v.optional(v.boolean()),
  /** How many stashes there were when it was last seen. */
  stashes: v.number(),
});
type Seen = v.InferOutput<typeof Seen>;
type Content = Pick<Seen, 'content' | 'ctime'>;

/** Nothing for what is no small file, or cannot be read. */
function contentOf(repo: Repo, { path, deleted }: Change, before: Content | undefined): Content | undefined {
  const file = join(repo.root, path);
  const stats = ifPresent(() => lstatSync(file));
  if (!stats) return deleted ? { content: 'deleted' } : undefined;
  if (deleted || !stats.isFile() || stats.size > MAX_BYTES) return undefined;
  const { mode, ctimeMs: ctime } = stats;
  if (before?.ctime === ctime) return { content: before.content, ctime };
  return attempt(() => ({ content: `${mode} ${digest('sha1', readFileSync(file))}`, ctime }));
}

export interface SeenChanges {
  /** `wasDebt` outlasts the timeline of the session that the change was dated to. */
  dateOf(change: Change): Dating & Pick<Seen, 'wasDebt'>;
  /** Remembers the changes, and which of them are debt. Those that are gone are forgotten, unless there is a new stash. */
  save(debt: string[]): void;
}

export function seenChanges(store: Store, repo: Repo, { changes, stashes }: Status): SeenChanges {
  const file = cacheAt(store, pathOf(repo.gitDir, 'seenChanges'), v.array(Seen));
  const saved = file.read() ?? [];
  const earlier = new Map(saved.map((one) => [one.path, one]));
  const afresh = dater(repo);
  const seen = new Map<string, Seen>();
  for (const change of changes.slice(0, MAX_CHANGES)) {
    const { path, committed } = change;
    const before = earlier.get(path);
    // The content is read first. If it changes meanwhile, the new content does not get the old date.
    const now = contentOf(repo, change, before);
    if (!now) continue;
    const isSame = before?.content === now.content && before.committed === committed;
    const { times, isLatest } = isSame ? before : afresh(change);
    seen.set(path, { path, committed, ...now, times, isLatest, stashes, wasDebt: isSame ? before.wasDebt : undefined });
  }
  return {
    dateOf: (change) => seen.get(change.path) ?? afresh(change),
    save(debt) {
      const [owed, present] = [new Set(debt), new Set(changes.map(({ path }) => path))];
      const current = [...seen.values()].map((one) => ({ ...one, wasDebt: owed.has(one.path) || undefined }));
      const stashed = saved.filter((one) => !present.has(one.path) && stashes > one.stashes);
      const next = [...current, ...stashed].slice(0, MAX_CHANGES);
      if (JSON.stringify(next) !== JSON.stringify(saved)) file.write(next);
    },
  };
}
