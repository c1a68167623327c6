import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type ConfigEntry, fileConfig, userConfig } from '../git/config.ts';
import { CUT_KEYS } from '../git/cut.ts';
import type { Repo } from '../git/repo.ts';
import { UPSTREAM_KEYS } from '../git/upstreams.ts';
import { messageOf } from '../host/errors.ts';
import { ifPresent, readText } from '../host/files.ts';
import { formatSize } from '../host/units.ts';
import { isFlag } from './keys.ts';

export const CONFIG_FILE = '.gitgate';
const MAX_CONFIG_BYTES = 64 * 1024;

const USER_KEYS = new RegExp(`^(gate\\.|user\\.name$|core\\.bare$|${CUT_KEYS}|${UPSTREAM_KEYS})`, 's');

/** The settings as git reads them, before they are checked. */
export interface Settings {
  /** Those of `.gitgate`. */
  committed: ConfigEntry[];
  /** Those of the user's git config, weakest first. */
  user: ConfigEntry[];
  /** Why `.gitgate` cannot be read. */
  problem?: string;
}

async function committedEntries(repo: Repo, path: string): Promise<ConfigEntry[]> {
  const file = ifPresent(() => statSync(path));
  if (!file) return [];
  if (!file.isFile()) throw new Error('not a regular file');
  if (file.size > MAX_CONFIG_BYTES) throw new Error(`over the limit of ${formatSize(MAX_CONFIG_BYTES)}`);
  // Git takes such a file for one line, and reads it as empty or as nonsense.
  if (/\r(?!\n|$)/.test(readText(path) ?? '')) throw new Error('its lines end in a bare CR; save it with LF or CRLF');
  return fileConfig(repo, path, isFlag);
}

/** Also gives all of the user's git config, which shows what files it comes from. */
export async function readSettings(repo: Repo): Promise<{ settings: Settings; all: ConfigEntry[] }> {
  const all = await userConfig(repo, '.', (key) => USER_KEYS.test(key) && isFlag(key));
  const user = all.filter(({ key }) => USER_KEYS.test(key));
  try {
    return { all, settings: { user, committed: await committedEntries(repo, join(repo.root, CONFIG_FILE)) } };
  } catch (error) {
    return { all, settings: { user, committed: [], problem: messageOf(error) } };
  }
}
