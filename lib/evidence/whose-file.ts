import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { isLinked, type Repo, repoAt } from '../git/repo.ts';
import { type Change, pathsChangedSince, type Status } from '../git/status.ts';
import { breathe } from '../host/async.ts';
import { ifPresent } from '../host/files.ts';
import { memo } from '../host/memo.ts';
import { knownWorktreeId } from '../store/identity.ts';
import { pathOf } from '../store/layout.ts';
import { readRecord, type Store } from '../store/records.ts';
import type { Marker } from '../store/schemas.ts';
import { headMovedAt } from './file-times.ts';
import { type SeenChanges, seenChanges } from './seen-changes.ts';
import type { Owner, Timeline } from './timeline.ts';

/** An uncommitted file, and whose it is. */
export interface OwnedChange extends Change {
  party: 'debt' | 'in use' | 'personal';
  /** The session that it is dated to. */
  session?: string;
  /** It is debt only because nothing shows that it is a person's. */
  unsure?: boolean;
  changedAt?: number;
}

const FILES_PER_BREATH = 1000;

/** Claude Code's sandbox leaves empty read-only placeholders, and agents nest worktrees in the checkout. */
export function isScaffolding(repo: Repo, { path, untracked }: Change): boolean {
  const stats = untracked && ifPresent(() => lstatSync(join(repo.root, path)));
  if (!stats) return false;
  if (stats.isCharacterDevice() || (stats.isFile() && stats.size === 0 && (stats.mode & 0o222) === 0)) return true;
  const nested = path.endsWith('/') ? repoAt(join(repo.root, path)) : undefined;
  return nested !== undefined && isLinked(nested) && nested.commonDir === repo.commonDir;
}

/** After `init`, every session is on record. In a clone without it, that holds only from a worktree's first check. */
export function watchedSince({ commonDir }: Store, marker: Marker | undefined): number | undefined {
  return marker?.watchedSince ?? (existsSync(pathOf(commonDir, 'stamp', 'gate.init')) ? 0 : undefined);
}

async function withOwners(
  store: Store,
  timeline: Timeline,
  repo: Repo,
  changes: Change[],
  dateOf: SeenChanges['dateOf'],
): Promise<OwnedChange[]> {
  const marker = readRecord(store, 'marker', knownWorktreeId(repo) ?? '');
  const since = watchedSince(store, marker) ?? Infinity;
  const owed = new Set(marker?.findings.find(({ check, unknown }) => check === 'uncommitted' && !unknown)?.items);
  const moves = memo<Promise<Set<string> | undefined>>();
  /** Whether HEAD has this file as it was at that commit. */
  const isAsAt = async (commit: string | undefined, path: string): Promise<boolean> =>
    (await moves(commit ?? '', () => pathsChangedSince(repo, commit).catch(() => undefined)))?.has(path) === false;
  const movedAt = headMovedAt(repo);

  const ownerOf = async (
    change: Change,
    times: number[],
    wasDebt?: boolean,
  ): Promise<Owner | 'undated' | 'still owed' | undefined> => {
    const absolute = join(repo.root, change.path);
    const dated = times.map((time) => timeline.whose(time, repo, absolute)).find(Boolean);
    if (dated) return dated;
    // A person who touches a session's file does not make it their own. Committing it does.
    const editor = timeline.editorOf(absolute);
    if (editor && (await isAsAt(editor.session.startHead, change.path))) return editor;
    if (times[0] === undefined)
      return [timeline.whose(Infinity, repo) ?? []].flat().find(({ inUse }) => inUse) ?? 'undated';
    if (times[0] < since) return 'undated';
    if (wasDebt || (owed.has(change.path) && (await isAsAt(marker?.head, change.path)))) return 'still owed';
    // `git reset --soft` makes a file uncommitted without touching it.
    const mover = !change.untracked && movedAt && movedAt > times[0] && timeline.whose(movedAt, repo);
    return mover && !(await isAsAt(mover.session.startHead, change.path)) ? mover : undefined;
  };

  const owned: OwnedChange[] = [];
  for (const change of changes) {
    // An end hook's deadline must be able to fire.
    if (owned.length % FILES_PER_BREATH === FILES_PER_BREATH - 1) await breathe();
    if (isScaffolding(repo, change)) continue;
    const { times, isLatest, wasDebt } = dateOf(change);
    const owner = await ownerOf(change, times, wasDebt);
    const known = { ...change, changedAt: times[0] };
    if (typeof owner === 'object')
      owned.push({
        ...known,
        party: owner.inUse ? 'in use' : 'debt',
        session: owner.session.id,
        unsure: owner.unsure || Boolean(isLatest),
      });
    else owned.push({ ...known, party: owner ? 'debt' : 'personal', unsure: owner === 'undated' });
  }
  return owned;
}

/** Says whose each of a worktree's uncommitted files is. In doubt it is debt. A clean tree needs no timeline. */
export async function whoseChanges(
  store: Store,
  timeline: () => Promise<Timeline>,
  repo: Repo,
  status: Status,
): Promise<OwnedChange[]> {
  const { dateOf, save } = seenChanges(store, repo, status);
  const owned =
    status.changes.length > 0 ? await withOwners(store, await timeline(), repo, status.changes, dateOf) : [];
  save(owned.filter(({ party, unsure }) => party === 'debt' && !unsure).map(({ path }) => path));
  return owned;
}
