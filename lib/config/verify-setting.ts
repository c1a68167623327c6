import * as v from 'valibot';
import { type Base, findBase } from '../git/base.ts';
import { committedConfig } from '../git/committed-config.ts';
import type { Refs } from '../git/refs.ts';
import { messageOf } from '../host/errors.ts';
import { cache } from '../store/cache.ts';
import type { Store } from '../store/records.ts';
import { GATE_KEYS } from './keys.ts';
import type { Config } from './load-config.ts';
import { CONFIG_FILE } from './read-settings.ts';

// `gate.verify` comes from the user's own config or from the base's `.gitgate`. It never comes from the checked-out
// file, since a branch could then turn off the test of itself.

export interface VerifySetting {
  command: string;
  timeout: number;
  /** It comes from `.gitgate`, and so needs `git gate trust`. */
  committed: boolean;
}

const Settings = v.record(v.string(), v.record(v.string(), v.string()));

const tipsOf = ({ remote, tracked, local }: Base): string[] =>
  [remote, tracked, local].filter((tip) => tip !== undefined);

/** The base's own settings. A `gate.base` in a checked-out file is not followed, since it could name any branch. */
async function baseSettings(store: Store, refs: Refs, config: Config): Promise<Record<string, string>> {
  const file = cache(store, 'base settings', Settings);
  const known = file.read() ?? {};
  const used: typeof known = {};
  const settingsOf = async (name: string | undefined): Promise<Record<string, string>> => {
    const copies = [];
    for (const tip of new Set(tipsOf(findBase(refs, { ...config, base: name })))) {
      used[tip] =
        known[tip] ?? (await committedConfig(store, tip, CONFIG_FILE, '^gate\\.(verify|verifytimeout|base)$'));
      copies.push(used[tip]);
    }
    return copies.find((settings) => settings['gate.verify']) ?? copies[0] ?? {};
  };

  let settings: Record<string, string>;
  if (config.base && !config.committed.base) settings = await settingsOf(config.base);
  else if (!hasDefaultBranch(refs, config)) settings = await settingsOf(config.base);
  else {
    const onDefault = await settingsOf(undefined);
    // Where the default branch names no base, the checked-out file's may add a test, and cannot take one away.
    const name = onDefault['gate.base'] ?? (onDefault['gate.verify'] ? undefined : config.base);
    settings = { ...onDefault, ...(name && (await settingsOf(name))) };
  }
  if (Object.keys(used).some((tip) => !known[tip])) file.write(used);
  return settings;
}

function hasDefaultBranch(refs: Refs, { remote }: Config): boolean {
  try {
    return Boolean(findBase(refs, { remote }));
  } catch {
    return false;
  }
}

/** Throws where a mistake in the settings could be hiding one. */
export async function verifySetting(store: Store, refs: Refs, config: Config): Promise<VerifySetting | undefined> {
  if (config.brokenKeys.some((key) => key.startsWith('gate.verif'))) throw new Error(config.problems.join(' '));
  if (config.verify && !config.committed.verify)
    return { command: config.verify, timeout: config.verifyTimeout, committed: false };
  const { 'gate.verify': command, 'gate.verifytimeout': timeout } = await baseSettings(store, refs, config);
  if (!command?.trim()) return undefined;
  try {
    const isOverruled = !timeout || config.committed.verifytimeout === false;
    return {
      command: command.trim(),
      timeout: isOverruled ? config.verifyTimeout : GATE_KEYS.verifyTimeout(timeout),
      committed: true,
    };
  } catch (error) {
    throw new Error(`gate.verifyTimeout in the base's ${CONFIG_FILE} is wrong: ${messageOf(error)}`);
  }
}
