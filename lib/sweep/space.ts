import { isVisible, type Repo } from '../git/repo.ts';
import { objectSizes } from '../git/tracked.ts';
import { type Entry, sizeOfTree } from '../host/tree.ts';
import type { Inventory } from '../worktrees/inventory.ts';

/** In bytes: what removing a worktree gives back, and what its rescue goes on taking. */
export interface Space {
  freed: number;
  kept: number;
}

function totalSize(entries: Entry[]): number {
  return entries.reduce((total, { stats }) => total + (stats.isFile() ? stats.size : 0), 0);
}

/** Reads no file, and takes one of its blob's size for that blob. `sizes` remembers blobs from one call to the next. */
export async function spaceOf(worktree: Repo, found: Inventory, sizes: Map<string, number>): Promise<Space> {
  const unknown = found.unchanged.map(({ blob }) => blob).filter((blob) => !sizes.has(blob));
  for (const [blob, size] of await objectSizes(worktree.commonDir, unknown)) sizes.set(blob, size);
  const filtered = totalSize(found.unchanged.filter(({ blob, stats }) => sizes.get(blob) !== stats.size));
  return {
    freed: totalSize(found.cached) + totalSize(found.unchanged) - filtered,
    kept: totalSize(found.unique) + filtered + sizeOfTree(worktree.gitDir),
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
