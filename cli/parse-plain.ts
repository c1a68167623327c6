import type { Argv, Options } from 'yargs';
import type { Command } from './command.ts';
import { nameOf } from './help.ts';
import type { Parsed } from './run-command.ts';

// Loading yargs takes half as long as starting Node. So a command line that is plainly right is read from the same
// definitions without it. Everything else, with every error and all help, is left to yargs.

/** The settings of an option that make no difference to a plain line. */
const PLAIN = ['type', 'alias', 'describe', 'nargs', 'requiresArg', 'conflicts', 'choices', 'demandOption', 'array'];

/** Words that yargs gives a meaning of its own. */
const SPECIAL = /^(--|-|help|true|false)$|^-.*=|^-\w\w|^--\w+-/s;

/** Runs the command's builder on a stand-in for yargs that only takes notes. */
function definitionsOf({ options }: Command): Map<string, Options> {
  const definitions = new Map<string, Options>();
  const define = (name: string, option: Options): Argv => {
    definitions.set(name, option);
    return recorder;
  };
  const ignore = (): Argv => recorder;
  const recorder = {
    option: define,
    positional: define,
    parserConfiguration: ignore,
    epilogue: ignore,
  } as unknown as Argv;
  options?.(recorder);
  return definitions;
}

function read(command: Command, words: string[]): Record<string, unknown> | undefined {
  const definitions = definitionsOf(command);
  const slots = [...command.usage.matchAll(/([<[])(\w+)(\.\.)?/g)];
  const flags = [...definitions].filter(([name]) => !slots.some(([, , slot]) => slot === name));
  const found: Record<string, unknown> = {};
  const positionals: string[] = [];
  for (const rest = [...words]; rest.length > 0; ) {
    const word = rest.shift() as string;
    if (!word.startsWith('-')) {
      positionals.push(word);
      continue;
    }
    const [name, option] =
      flags.find(([key, { alias }]) => word === `--${key}` || (word.length === 2 && word === `-${alias ?? key}`)) ?? [];
    const value = option?.type === 'boolean' || rest.shift();
    if (!name || name in found || value === undefined || String(value).startsWith('-')) return undefined;
    found[name] = value;
  }
  for (const [, bracket, name = '', many] of slots) {
    if (positionals.length > 0) found[name] = many ? positionals.splice(0) : positionals.shift();
    else if (bracket === '<') return undefined;
  }
  const isPlain = ([name, option]: [string, Options]): boolean =>
    name in found
      ? option.type !== 'number' &&
        Object.keys(option).every((key) => PLAIN.includes(key)) &&
        Boolean(option.array) === Array.isArray(found[name]) &&
        (option.choices?.includes(found[name] as string) ?? true) &&
        ![option.conflicts ?? []].flat().some((other) => String(other) in found)
      : !option.demandOption && !('default' in option);
  return positionals.length === 0 && [...definitions].every(isPlain) ? found : undefined;
}

/** What yargs would make of this line, or nothing if it has to be asked. */
export function parsePlain(commands: Command[], [name, ...words]: string[]): Parsed | undefined {
  const command = commands.find((candidate) => nameOf(candidate) === name);
  if (!command || words.some((word) => SPECIAL.test(word))) return undefined;
  try {
    const found = words.length === 0 && !command.usage.includes('<') ? {} : read(command, words);
    return found && { command, args: { _: [], $0: 'git gate', ...found } };
  } catch {
    // The builder uses more of yargs than the stand-in has.
    return undefined;
  }
}
