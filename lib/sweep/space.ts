import { isVisible, type Repo } from '../git/repo.ts';
import { objectSizes } from '../git/tracked.ts';
import { once } from '../host/async.ts';
import { type Entry, sizeOfTree } from '../host/tree.ts';
import type { Inventory } from '../worktrees/inventory.ts';

/** In bytes: what removing a worktree gives back, and what its rescue goes on taking. */
export interface Space {
  freed: number;
  kept: number;
  /** How many files it has, where they were listed. */
  files?: number;
}

/** Notes what a worktree holds. Call the functions that it returns once all have been noted: one process serves them. */
export type SpaceMeter = (worktree: Repo, found: Inventory) => () => Promise<Space>;

/** About what a rescue takes to describe itself, and each file that it leaves to git. */
const RECORD_BYTES = { rescue: 900, file: 190 };

function totalSize(entries: Entry[]): number {
  return entries.reduce((total, { stats }) => total + (stats.isFile() ? stats.size : 0), 0);
}

/** Reads no file. It takes one of its blob's size for that blob, and files of one path and size for the same. */
export function spaceMeter(commonDir: string): SpaceMeter {
  // Worktrees mostly have the same files, so each is remembered once: by its size, and then by its path.
  const known = new Map<number, Map<string, { blob: string; size: number }>>();
  const sizes = once(() =>
    objectSizes(
      commonDir,
      [...known.values()].flatMap((files) => [...files.values()].map(({ blob }) => blob)),
    ),
  );
  return (worktree, { unchanged, cached, unique }) => {
    const tracked = unchanged.map(({ path, stats: { size }, tracked }) => {
      const ofSize = known.get(size) ?? new Map();
      const file = ofSize.get(path) ?? { blob: tracked.blob, size };
      known.set(size, ofSize.set(path, file));
      return file;
    });
    const files = tracked.length + cached.length + unique.length;
    const [freed, kept] = [totalSize(cached) + totalSize(unchanged), totalSize(unique) + sizeOfTree(worktree.gitDir)];
    const lists = RECORD_BYTES.rescue + RECORD_BYTES.file * tracked.length;
    return async () => {
      const blobs = await sizes();
      const filtered = tracked.reduce((total, { blob, size }) => total + (blobs.get(blob) === size ? 0 : size), 0);
      return { freed: freed - filtered, kept: kept + filtered + lists, files };
    };
  };
}

/** For a worktree that is held, which frees nothing. Absent if it cannot be seen in full. */
export function spaceHeld(worktree: Repo): Space | undefined {
  try {
    return isVisible(worktree) ? { freed: 0, kept: sizeOfTree(worktree.root) } : undefined;
  } catch {
    return undefined;
  }
}
