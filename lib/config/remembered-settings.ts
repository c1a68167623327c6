import { existsSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import * as v from 'valibot';
import { isUsersOwn } from '../git/access.ts';
import type { ConfigEntry } from '../git/config.ts';
import { configEnvironment, configFiles } from '../git/config-files.ts';
import { isLinked, type Repo } from '../git/repo.ts';
import { attempt } from '../host/errors.ts';
import { isWithin } from '../host/files.ts';
import { HOUR, SECOND } from '../host/units.ts';
import { cache, cacheNames } from '../store/cache.ts';
import { realDisk } from '../store/disk.ts';
import type { Store } from '../store/records.ts';
import { holdsCommand } from './keys.ts';
import { CONFIG_FILE, readSettings, type Settings } from './read-settings.ts';

// Git alone reads the settings. That takes it a process or two, so each worktree keeps git's answer for as long as the
// files that it came from stay as they are.

const PREFIX = 'settings ';
/** A git that was installed outside /usr has a system file of its own, whose creation cannot be watched for. */
const LIFETIME = HOUR;

const Entries = v.array(v.object({ key: v.string(), value: v.optional(v.string()), file: v.string() }));
const Remembered = v.object({
  at: v.number(),
  files: v.array(v.string()),
  state: v.string(),
  settings: v.object({ committed: Entries, user: Entries }),
});

/** A file's time advances in ticks, which some file systems make whole seconds. A second change within one would not show. */
function isOlderThan(time: number, path: string): boolean {
  const changed = statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
  return changed < time - (changed % SECOND === 0 ? 2 * SECOND : 20);
}

/**
 * A command from outside the clone may hold a secret, so it is not copied into it. A check's command is run by hooks,
 * outside any sandbox, so it is never taken from a copy.
 */
function mayBeKept({ commonDir }: Repo, { user, problem }: Settings): boolean {
  const isBarred = ({ key, file }: ConfigEntry): boolean =>
    key.endsWith('.command') || (holdsCommand(key) && !isWithin(file, commonDir));
  return !problem && !user.some(isBarred);
}

function forgetRemovedWorktrees(store: Store): void {
  for (const name of cacheNames(store)) {
    if (name.startsWith(PREFIX) && !existsSync(`${store.commonDir}/worktrees/${name.slice(PREFIX.length)}`))
      cache(store, name, Remembered).forget();
  }
}

export async function rememberedSettings(store: Store, repo: Repo): Promise<Settings> {
  const environment = configEnvironment();
  if (!environment || !isUsersOwn(repo)) return (await readSettings(repo)).settings;

  const file = cache(store, isLinked(repo) ? PREFIX + basename(repo.gitDir) : PREFIX.trim(), Remembered);
  const stateOf = (files: string[]): string | undefined =>
    attempt(() => JSON.stringify([repo, environment, files.map(realDisk.stamp)]));
  const known = file.read();
  const at = Date.now();
  if (
    known &&
    Math.abs(at - known.at) < LIFETIME &&
    known.state === stateOf(known.files) &&
    mayBeKept(repo, known.settings)
  )
    return known.settings;

  const { settings, all } = await readSettings(repo);
  const files = configFiles(repo, all)?.concat(`${repo.root}/${CONFIG_FILE}`) ?? [];
  const state = stateOf(files);
  if (state && files.length > 0 && mayBeKept(repo, settings) && files.every((path) => isOlderThan(at, path))) {
    file.write({ at, files, state, settings });
    if (!known) forgetRemovedWorktrees(store);
  }
  return settings;
}
