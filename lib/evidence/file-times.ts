import { lstatSync, type Stats, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Repo, repoAt } from '../git/repo.ts';
import type { Change } from '../git/status.ts';
import { ifPresent, listNames, nearestStats } from '../host/files.ts';
import { memo } from '../host/memo.ts';
import { platform } from '../host/processes.ts';
import { MINUTE } from '../host/units.ts';

// When an uncommitted change was made, as far as the file system shows that.

export interface Dating {
  /** The latest first. None if it cannot be dated. */
  times: number[];
  /** It may have been made earlier. */
  isLatest?: boolean;
}

const LONGEST_COPY = MINUTE;

export const headMovedAt = ({ gitDir }: Repo): number | undefined =>
  statSync(join(gitDir, 'logs/HEAD'), { throwIfNoEntry: false })?.mtimeMs;

/**
 * Whether the file's ctime is that of an extended attribute, which macOS sets when an application only opens a file.
 * Other ways to change a file and keep its mtime show: a move or a new copy changes the directory, `chmod +x` the mode,
 * and an old copy that is put over a tracked file is older than HEAD's last move.
 */
function wasOnlyTouched(file: string, stats: Stats, untracked: boolean | undefined, movedAt = Infinity): boolean {
  if (!platform.touchesFiles || !stats.isFile() || stats.ctimeMs <= stats.mtimeMs) return false;
  if (!untracked && (stats.mode & 0o111 || stats.mtimeMs < movedAt)) return false;
  // A copy is made first, and given its old mtime when it is whole.
  const { mtimeMs: listChangedAt } = nearestStats(dirname(file));
  return listChangedAt <= stats.mtimeMs || listChangedAt < stats.ctimeMs - LONGEST_COPY;
}

/** A submodule's own time says nothing. It is dated by the changes in it, and by its HEAD if that is at another commit. */
function ofSubmodule(root: string, { inside = [], hasMoved }: Change): Dating {
  const submodule = repoAt(root);
  if (!submodule) return { times: [] };
  const parts = inside.map(dater(submodule)).map(({ times }) => times);
  if (hasMoved) parts.push([headMovedAt(submodule) ?? []].flat());
  return { times: parts.some(({ length }) => length === 0) ? [] : parts.flat().sort((a, b) => b - a) };
}

/** Dates the changes of one worktree, by the time that no tool can set back. A new file also has the time of its birth. */
export function dater(repo: Repo): (change: Change) => Dating {
  const movedAt = headMovedAt(repo);
  const additions = memo<boolean>();
  // A deletion shows only in its directory's time, which a new file there sets again.
  const ofDeletion = (file: string): Dating => {
    const [directory, { ctimeMs }] = [dirname(file), nearestStats(file)];
    const isNew = (name: string): boolean => nearestStats(join(directory, name)).birthtimeMs >= ctimeMs;
    return { times: [ctimeMs], isLatest: additions(directory, () => listNames(directory).some(isNew)) };
  };
  return (change) => {
    const { path, deleted, untracked } = change;
    const file = join(repo.root, path);
    const stats = ifPresent(() => lstatSync(file));
    if (!stats) return deleted ? ofDeletion(file) : { times: [] };
    // A file that is there but deleted was only unstaged.
    if (deleted) return { times: [] };
    if (stats.isDirectory() && !untracked) return ofSubmodule(file, change);
    const changedAt = wasOnlyTouched(file, stats, untracked, movedAt) ? stats.mtimeMs : stats.ctimeMs;
    return { times: untracked && stats.birthtimeMs ? [changedAt, stats.birthtimeMs] : [changedAt] };
  };
}
