import { lstatSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { isLinked, type Repo, repoAt } from '../git/repo.ts';
import type { Change } from '../git/status.ts';
import { ifPresent, nearestStats } from '../host/files.ts';
import { MINUTE } from '../host/units.ts';
import type { OwnMarker, QuietSpell } from '../ledger/own.ts';

export interface SortedChanges {
  /** Uncommitted work that a session answers for. */
  debt: Change[];
  /** A person's own. */
  personal: Change[];
  /** The quiet spells that some personal change dates from. */
  spellsInUse: Set<QuietSpell>;
}

const CLOCK_SKEW = MINUTE;

export function quietSpells(marker: OwnMarker | undefined): QuietSpell[] {
  const open: QuietSpell[] = marker?.quietSince === undefined ? [] : [[marker.quietSince, Infinity]];
  // If the clock has been set back since a spell ended, a session's edit could fall into it.
  return [...(marker?.quiet ?? []).filter(([, to]) => to < Date.now() + CLOCK_SKEW), ...open];
}

/** Claude Code's sandbox leaves empty read-only placeholders, and agents nest worktrees in the checkout. */
function isScaffolding(repo: Repo, { path, untracked }: Change, stats: Stats | undefined): boolean {
  if (!untracked || !stats) return false;
  if (stats.isCharacterDevice() || (stats.isFile() && stats.size === 0 && (stats.mode & 0o222) === 0)) return true;
  const nested = path.endsWith('/') ? repoAt(join(repo.root, path)) : undefined;
  return nested !== undefined && isLinked(nested) && nested.commonDir === repo.commonDir;
}

/** Goes by change times, which no tool can set back. In doubt a change is debt. */
export function sortChanges(repo: Repo, changes: Change[], spells: QuietSpell[]): SortedChanges {
  const sorted: SortedChanges = { debt: [], personal: [], spellsInUse: new Set() };
  for (const change of changes) {
    const path = join(repo.root, change.path);
    const stats = ifPresent(() => lstatSync(path));
    if (isScaffolding(repo, change, stats)) continue;
    // A submodule's own time says nothing of the files in it, and a file that is there but deleted was only unstaged.
    const datable = stats ? !stats.isDirectory() && !change.deleted : change.deleted;
    const time = datable && spells.length > 0 ? (stats ?? nearestStats(path)).ctimeMs : Number.NaN;
    const spell = spells.find(([from, to]) => from <= time && time < to);
    if (spell) sorted.spellsInUse.add(spell);
    sorted[spell ? 'personal' : 'debt'].push(change);
  }
  return sorted;
}
