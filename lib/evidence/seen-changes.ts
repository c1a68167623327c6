import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Repo } from '../git/repo.ts';
import type { Change } from '../git/status.ts';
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
  /** The file's mode and the digest of its bytes, as they were at `ctime`. */
  content: v.string(),
  ctime: v.optional(v.number()),
  times: v.array(v.number()),
  isLatest: v.optional(v.boolean()),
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

/** Dates `changes`, which are all that the worktree has. Those that it no longer has are forgotten. */
export function dateChanges(store: Store, repo: Repo, changes: Change[]): (change: Change) => Dating {
  const file = cacheAt(store, pathOf(repo.gitDir, 'seenChanges'), v.array(Seen));
  const saved = file.read() ?? [];
  const earlier = new Map(saved.map((one) => [one.path, one]));
  const afresh = dater(repo);
  const seen = changes.slice(0, MAX_CHANGES).flatMap((change): Seen[] => {
    const { path } = change;
    const before = earlier.get(path);
    // The content is read first. If it changes meanwhile, the new content does not get the old date.
    const now = contentOf(repo, change, before);
    if (!now) return [];
    const { times, isLatest } = before?.content === now.content ? before : afresh(change);
    return [{ path, ...now, times, isLatest }];
  });
  if (JSON.stringify(seen) !== JSON.stringify(saved)) file.write(seen);
  const known = new Map(seen.map((one) => [one.path, one]));
  return (change) => known.get(change.path) ?? afresh(change);
}
