import { baseTips, findBase } from '../git/base.ts';
import { headOf } from '../git/head.ts';
import { type Distance, distance, type Standing, standing } from '../git/landed.ts';
import type { Refs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { once } from '../host/async.ts';
import { logError } from '../host/error-log.ts';
import { readJson, replaceFile } from '../host/files.ts';
import { stateDir } from '../host/private-dir.ts';
import { locate } from '../ledger/identity.ts';
import type { Place } from '../ledger/own.ts';
import { dirtyPaths } from './facts.ts';
import type { Look } from './look.ts';

/** Questions to git about many sessions at once. Each is asked once, however many sessions share it. */
export interface Probe {
  worktree(place: Place): Repo | 'removed' | 'hidden';
  head(repo: Repo): Promise<Pick<Refs, 'branch' | 'head'>>;
  isDirty(repo: Repo, place: Place): Promise<boolean>;
  /** The base tips to compare a branch with. Throws the reason if there is no base. */
  against(branch: string | undefined): string[];
  distance(commit: string, against: string[]): Promise<Distance>;
  standing(commit: string, against: string[]): Promise<Standing>;
  /** Keeps the answers about history for the next command: they depend on commit ids alone. */
  save(): void;
}

function memo<T>(): (key: string, compute: () => T) => T {
  const values = new Map<string, T>();
  return (key, compute) => {
    if (!values.has(key)) values.set(key, compute());
    return values.get(key) as T;
  };
}

export function probeOf({ store, refs, config }: Look): Probe {
  const file = stateDir(store.commonDir, 'cache', 'history.json');
  const saved = once(() => readJson<Record<string, Distance>>(file) ?? {});
  const used: Record<string, Distance> = {};
  const asked = memo<Promise<Distance>>();
  const remembered = <T extends Distance>(key: string, ask: () => Promise<T>): Promise<T> =>
    asked(key, async () => {
      const answer = saved()[key] ?? (await ask());
      used[key] = answer;
      return answer;
    }) as Promise<T>;

  const base = once(() => findBase(refs, config.remote, config.base));
  const worktrees = memo<ReturnType<Probe['worktree']>>();
  const heads = memo<ReturnType<Probe['head']>>();
  const dirt = memo<Promise<boolean>>();
  return {
    worktree: (place) => worktrees(place.id, () => locate(store.commonDir, place)),
    head: (repo) => heads(repo.gitDir, () => headOf(repo, refs)),
    isDirty: (repo, place) => dirt(place.id, async () => (await dirtyPaths(store, repo, place)).length > 0),
    against: (branch) => baseTips(base(), branch),
    distance: (commit, tips) => remembered(`distance ${commit} ${tips}`, () => distance(store, commit, tips)),
    standing: (commit, tips) => remembered(`standing ${commit} ${tips}`, () => standing(store, commit, tips)),
    save() {
      if (store.mode === 'read' || Object.keys(used).every((key) => key in saved())) return;
      try {
        replaceFile(file, JSON.stringify(used));
      } catch (error) {
        logError(store.commonDir, 'cache', error);
      }
    },
  };
}
