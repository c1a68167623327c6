import { join } from 'node:path';
import { checkoutAround } from '../git/checkout-around.ts';
import type { ConfigEntry } from '../git/config.ts';
import { branchOfCutKey } from '../git/cut.ts';
import type { Repo } from '../git/repo.ts';
import { refspecsOf, upstreamOf } from '../git/upstreams.ts';
import { messageOf } from '../host/errors.ts';
import { plain, quoted, shellWord } from '../host/text.ts';
import { MINUTE } from '../host/units.ts';
import type { Store } from '../store/records.ts';
import { BUILT_IN, type CheckKind, KEYS_BY_KIND, PROJECT_KINDS } from './check-keys.ts';
import { CHECK_KEYS, type CheckSettings, GATE_KEYS, type GateSettings, USER_ONLY_KEYS } from './keys.ts';
import { CONFIG_FILE, readSettings } from './read-settings.ts';
import { rememberedSettings } from './remembered-settings.ts';

/** The built-in checks do not count. */
const MAX_CHECKS = 100;
/** The name under which the suite reports a problem with its own settings. */
export const CONFIG_CHECK = 'config';

export interface ConfiguredCheck {
  name: string;
  kind: CheckKind;
  settings: CheckSettings;
}

const DEFAULTS = {
  remote: 'origin',
  publish: 'push',
  prePush: 'warn',
  detail: false,
  govern: false,
  verifyTimeout: 30 * MINUTE,
  cleanAtEnd: false,
  sign: false,
} satisfies GateSettings;

type Defaulted = keyof typeof DEFAULTS;

export interface Config extends Required<Pick<GateSettings, Defaulted>>, Omit<GateSettings, Defaulted> {
  /** By key in lower case: whether its value comes from `.gitgate`. */
  committed: Record<string, boolean>;
  user?: string;
  bare: boolean;
  /** By branch: the commit at which `run` cut it. */
  cuts: Map<string, string>;
  upstreamOf(branch: string): string | undefined;
  refspecsOf(remote: string): string[];
  checks: ConfiguredCheck[];
  /** What is wrong with the settings, each with its file. The rest of them still apply. */
  problems: string[];
  /** The keys that are unknown or have a bad value, as git prints them, such as `gate.verifytimeout`. */
  brokenKeys: string[];
  /** Keys that `.gitgate` sets and may not. */
  ignored: string[];
}

interface Section {
  settings: CheckSettings;
  /** The last file that set one of its keys. */
  file?: string;
  broken?: boolean;
}

function parseEntry(table: Record<string, (value?: string) => unknown>, name: string, entry: ConfigEntry): object {
  const known = Object.entries(table).find(([key]) => key.toLowerCase() === name);
  if (!known) throw new Error(`unknown key ${entry.key}; the keys are ${Object.keys(table).join(', ')}`);
  try {
    return { [known[0]]: known[1](entry.value) };
  } catch (error) {
    throw new Error(`bad value ${quoted(entry.value ?? '', 60)} for ${entry.key}: ${messageOf(error)}`);
  }
}

/** Built-in checks are tuned by name; any other section is defined by exactly one kind's key. */
function kindOf(name: string, settings: CheckSettings): CheckKind {
  const section = `[gate "${name}"]`;
  const builtIn = BUILT_IN.find((candidate) => candidate === name);
  // Compiling this pattern takes most of a millisecond, so the built-in names do without.
  if (!builtIn && (!/^[\p{L}\p{N}][\p{L}\p{N}_. -]{0,63}$/u.test(name) || name === CONFIG_CHECK)) {
    throw new Error(
      `${section} needs another name: up to 64 letters, digits, spaces, "-", "_" and ".", and not "${CONFIG_CHECK}"`,
    );
  }
  const kind = builtIn ?? PROJECT_KINDS.find((key) => key in settings);
  if (!kind) {
    throw new Error(`${section} is not a built-in check, so it needs one of ${PROJECT_KINDS.join(', ')}`);
  }
  const allowed = [...KEYS_BY_KIND[kind], 'enabled', 'timeout', 'incident'];
  const stray = Object.keys(settings).find((key) => key !== 'committed' && !allowed.includes(key));
  if (stray) throw new Error(`${section} cannot have ${stray}; its keys are ${allowed.join(', ')}`);
  return kind;
}

function apply(config: Config, sections: Map<string, Section>, entry: ConfigEntry, committed: boolean): void {
  const [, subsection, name] = /^gate\.(?:(.*)\.)?([^.]+)$/s.exec(entry.key) ?? [];
  if (!name) {
    if (committed) throw new Error(`unknown key ${entry.key}; the sections are [gate] and [gate "name"]`);
    if (entry.key === 'user.name') config.user = entry.value || undefined;
    const branch = branchOfCutKey(entry.key);
    if (branch && entry.value) config.cuts.set(branch, entry.value);
  } else if (subsection !== undefined) {
    const checkName = subsection.trim().toLowerCase();
    const section: Section = { settings: {}, ...sections.get(checkName), file: entry.file };
    sections.set(checkName, section);
    try {
      Object.assign(section.settings, parseEntry(CHECK_KEYS, name, entry), name === 'command' && { committed });
    } catch (error) {
      section.broken = true;
      throw error;
    }
  } else if (committed && USER_ONLY_KEYS.some((key) => key.toLowerCase() === name)) {
    config.ignored.push(entry.key);
  } else {
    Object.assign(config, parseEntry(GATE_KEYS, name, entry));
    config.committed[name] = committed;
  }
}

/** Reads `.gitgate`, then the user's git config over it. Bad settings end up in `problems`. A `store` may spare git. */
export async function loadConfig(repo: Repo, store?: Store): Promise<Config> {
  const { committed, user, problem } = store
    ? await rememberedSettings(store, repo)
    : (await readSettings(repo)).settings;
  const config: Config = {
    ...DEFAULTS,
    committed: {},
    bare: false,
    cuts: new Map(),
    upstreamOf: (branch) => upstreamOf(user, branch),
    refspecsOf: (remote) => refspecsOf(user, remote),
    checks: [],
    problems: [],
    brokenKeys: [],
    ignored: [],
  };
  const report = (file: string, error: unknown): void =>
    void config.problems.push(plain(`${file}: ${messageOf(error)}`, 600));
  const path = join(repo.root, CONFIG_FILE);
  if (problem) report(path, problem);

  const sections = new Map<string, Section>(BUILT_IN.map((name) => [name, { settings: {} }]));
  for (const [index, entry] of [...committed, ...user].entries()) {
    try {
      apply(config, sections, entry, index < committed.length);
    } catch (error) {
      report(entry.file, error);
      config.brokenKeys.push(entry.key);
    }
  }
  const bare = user.findLast(({ key }) => key === 'core.bare');
  if (bare?.value === 'true') {
    const checkout = await checkoutAround(repo);
    const fix = `git config --file ${shellWord(bare.file)} core.bare false`;
    if (checkout) report(bare.file, `core.bare is true, so git refuses to work in ${checkout}. Run \`${fix}\`.`);
    // Linked worktrees of a bare repository read its `core.bare` too.
    config.bare = !checkout && repo.gitDir === repo.commonDir;
  }

  let projectChecks = 0;
  for (const [name, { file, settings, broken }] of sections) {
    // A project's check without its misspelt limit would judge by a stricter one.
    if (broken && !BUILT_IN.some((kind) => kind === name)) continue;
    // The user's own config may turn off a check that only other repositories have. In `.gitgate` that is a misspelling.
    if (settings.enabled === false && file !== path) continue;
    try {
      const kind = kindOf(name, settings);
      if (settings.enabled === false) continue;
      if (!BUILT_IN.includes(kind) && ++projectChecks > MAX_CHECKS)
        throw new Error(`[gate "${name}"] is past the limit of ${MAX_CHECKS} checks`);
      config.checks.push({ name, settings, kind });
    } catch (error) {
      report(file ?? path, error);
      const builtIn = BUILT_IN.find((kind) => kind === name);
      if (builtIn) config.checks.push({ name, settings: {}, kind: builtIn });
    }
  }
  return config;
}
