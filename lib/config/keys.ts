import { HOUR, parseDuration, parseSize } from '../host/units.ts';

type Parser<T> = (value: string | undefined) => T;
type Parsed<Table> = { [Key in keyof Table]?: Table[Key] extends Parser<infer T> ? T : never };

const text: Parser<string> = (value) => {
  if (!value?.trim()) throw new Error('expected a value');
  return value.trim();
};

const choice =
  <T extends string>(...choices: T[]): Parser<T> =>
  (value) => {
    const chosen = choices.find((candidate) => candidate === value?.trim().toLowerCase());
    if (!chosen) throw new Error(`expected one of ${choices.join(', ')}`);
    return chosen;
  };

/** Git has already turned its other spellings into these two. */
const flag: Parser<boolean> = (value) => {
  if (value !== 'true' && value !== 'false') throw new Error('expected true or false');
  return value === 'true';
};

const count: Parser<number> = (value) => {
  if (!/^\d{1,15}$/.test(text(value))) throw new Error('expected a whole number with no separators, such as 2000');
  return Number(value);
};

const duration: Parser<number> = (value) => parseDuration(text(value));

const upToHours =
  (hours: number): Parser<number> =>
  (value) => {
    if (duration(value) > hours * HOUR) throw new Error(`expected at most ${hours}h`);
    return duration(value);
  };

const pattern: Parser<RegExp> = (value) => {
  if (/\[:\w+:\]/.test(text(value))) throw new Error('POSIX classes are not supported; write [0-9] or \\\\s instead');
  return new RegExp(text(value));
};

const glob: Parser<string> = (value) => {
  if (/\$[{A-Z]/.test(text(value))) throw new Error('variables are not expanded; write the path, or start it with ~/');
  return text(value);
};

const directory: Parser<string> = (value) => {
  if (/[*?]/.test(glob(value))) throw new Error('expected one directory, with no * or ?');
  return glob(value);
};

/** It goes into ref names and onto git's command line. */
const remoteName: Parser<string> = (value) => {
  if (!/^[^\s\-:*][^\s:*]*$/.test(text(value))) throw new Error("expected a remote's name, such as origin");
  return text(value);
};

/** Keys of `[gate]`. */
export const GATE_KEYS = {
  base: text,
  nudge: text,
  setup: text,
  teardown: text,
  verify: text,
  verifyTimeout: upToHours(24),
  notify: text,
  cleanAtEnd: flag,
  prePush: choice('warn', 'block'),
  remote: remoteName,
  publish: choice('push', 'always', 'never'),
  detail: flag,
  govern: flag,
  message: text,
  sign: flag,
  label: text,
};

/** The keys of `[gate]` that hold a command. From `.gitgate`, each needs `git gate trust`. */
export const COMMAND_KEYS = ['nudge', 'setup', 'teardown'] as const;

/** Whether this key of `[gate]`, as git prints it, holds a command. */
export function holdsCommand(key: string): boolean {
  return [...COMMAND_KEYS, 'verify', 'notify'].some((name) => key === `gate.${name}`);
}

/** A checked-out file must not decide what leaves this machine, whose stops are gated, or what happens unasked. */
export const USER_ONLY_KEYS: (keyof GateSettings)[] = [
  'remote',
  'publish',
  'detail',
  'govern',
  'cleanAtEnd',
  'notify',
  'sign',
  'label',
];

/** Keys of `[gate "name"]`. */
export const CHECK_KEYS = {
  enabled: flag,
  timeout: upToHours(1),
  incident: text,
  process: pattern,
  directory,
  lock: glob,
  command: text,
  max: count,
  maxFiles: count,
  maxSize: ((value) => parseSize(text(value))) as Parser<number>,
  maxAge: duration,
};

const FLAG_NAMES = Object.entries({ ...GATE_KEYS, ...CHECK_KEYS }).flatMap(([name, parser]) =>
  parser === flag ? name.toLowerCase() : [],
);

/** Whether a key, as git prints it, holds true or false. */
export function isFlag(key: string): boolean {
  return key === 'core.bare' || FLAG_NAMES.some((name) => key.endsWith(`.${name}`));
}

export type GateSettings = Parsed<typeof GATE_KEYS>;
export type CheckSettings = Parsed<typeof CHECK_KEYS> & {
  /** Whether `command` comes from `.gitgate`, and so needs `git gate trust`. */
  committed?: boolean;
};
