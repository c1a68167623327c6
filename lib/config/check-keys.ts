import type { CheckSettings } from './keys.ts';

type Keys = (keyof CheckSettings)[];

/** The built-in checks, worst first, with the settings that each takes besides `enabled`, `timeout` and `incident`. */
export const BUILT_IN_KEYS = {
  operation: [],
  processes: ['max'],
  uncommitted: ['max'],
  locks: ['max', 'maxAge'],
  worktrees: ['max', 'maxAge'],
  unpushed: ['max'],
  stashes: ['max'],
} satisfies Record<string, Keys>;

/** The same for what a project can define, by the key that defines a check of that kind. */
export const PROJECT_KEYS = {
  process: ['process', 'max'],
  directory: ['directory', 'maxFiles', 'maxSize'],
  lock: ['lock', 'max', 'maxAge'],
  command: ['command', 'max'],
} satisfies Record<string, Keys>;

export const KEYS_BY_KIND = { ...BUILT_IN_KEYS, ...PROJECT_KEYS };
export type CheckKind = keyof typeof KEYS_BY_KIND;

export const BUILT_IN = Object.keys(BUILT_IN_KEYS) as CheckKind[];
export const PROJECT_KINDS = Object.keys(PROJECT_KEYS) as CheckKind[];
