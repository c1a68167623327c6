import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { isLinked, type Repo, repoAt } from '../git/repo.ts';
import { type Change, pathsChangedSince } from '../git/status.ts';
import { ifPresent, nearestStats } from '../host/files.ts';
import { memo } from '../host/memo.ts';
import { MINUTE } from '../host/units.ts';
import type { Marker, QuietSpell } from '../store/schemas.ts';

export interface SortedChanges {
  /** Uncommitted work that a session answers for. */
  debt: Change[];
  /** A person's own. */
  personal: Change[];
  /** The quiet spells that some personal change dates from. */
  spellsInUse: Set<QuietSpell>;
}

const CLOCK_SKEW = MINUTE;

export function quietSpells(marker: Marker | undefined): QuietSpell[] {
  const open: QuietSpell[] = marker?.quietSince === undefined ? [] : [[marker.quietSince, Infinity]];
  // If the clock has been set back since a spell ended, a session's edit could fall into it.
  return [...(marker?.quiet ?? []).filter(([, to]) => to < Date.now() + CLOCK_SKEW), ...open];
}

/** Claude Code's sandbox leaves empty read-only placeholders, and agents nest worktrees in the checkout. */
export function isScaffolding(repo: Repo, { path, untracked }: Change): boolean {
  const stats = untracked && ifPresent(() => lstatSync(join(repo.root, path)));
  if (!stats) return false;
  if (stats.isCharacterDevice() || (stats.isFile() && stats.size === 0 && (stats.mode & 0o222) === 0)) return true;
  const nested = path.endsWith('/') ? repoAt(join(repo.root, path)) : undefined;
  return nested !== undefined && isLinked(nested) && nested.commonDir === repo.commonDir;
}

/** Goes by change times, which no tool can set back. */
function spellOf(repo: Repo, { path, deleted }: Change, spells: QuietSpell[]): QuietSpell | undefined {
  if (spells.length === 0) return undefined;
  const stats = ifPresent(() => lstatSync(join(repo.root, path)));
  // A submodule's own time says nothing of the files in it, and a file that is there but deleted was only unstaged.
  if (stats ? stats.isDirectory() || deleted : !deleted) return undefined;
  const time = (stats ?? nearestStats(join(repo.root, path))).ctimeMs;
  return spells.find(([from, to]) => from <= time && time < to);
}

/** In doubt a change is debt. */
export async function sortChanges(repo: Repo, changes: Change[], spells: QuietSpell[]): Promise<SortedChanges> {
  const sorted: SortedChanges = { debt: [], personal: [], spellsInUse: new Set() };
  const moves = memo<Promise<Set<string> | undefined>>();
  // `git reset --soft` makes a file uncommitted without touching it.
  const isAsLeft = async ({ path }: Change, [, to, head]: QuietSpell): Promise<boolean> => {
    if (to === Infinity) return true;
    const moved = await moves(head ?? '', () => pathsChangedSince(repo, head).catch(() => undefined));
    return moved?.has(path) === false;
  };
  for (const change of changes.filter((candidate) => !isScaffolding(repo, candidate))) {
    const spell = spellOf(repo, change, spells);
    if (spell && (await isAsLeft(change, spell))) {
      sorted.spellsInUse.add(spell);
      sorted.personal.push(change);
    } else sorted.debt.push(change);
  }
  return sorted;
}
