import type { CheckSettings } from './keys.ts';

type Keys = (keyof CheckSettings)[];

/** A project may have a check of its own under one of these names, so they take a project's keys too. */
const REPLACEABLE: Keys = ['max', 'maxSize', 'maxFiles', 'maxAge', 'process', 'directory', 'lock', 'command'];

/** The built-in checks, worst first, with the settings that each takes besides `enabled`, `timeout` and `incident`. */
export const BUILT_IN_KEYS = {
  operation: [],
  processes: ['max'],
  disk: REPLACEABLE,
  containers: REPLACEABLE,
  uncommitted: ['max'],
  stashes: ['max'],
  branches: REPLACEABLE,
  locks: ['max', 'maxAge'],
  worktrees: ['max', 'maxAge'],
  unpushed: ['max'],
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

/** The kind that runs. A section that defines a project's check replaces the built-in check of its name. */
export function kindToRun({ kind, settings }: { kind: CheckKind; settings: CheckSettings }): CheckKind {
  return PROJECT_KINDS.find((key) => key in settings) ?? kind;
}
