import { parseArgs } from 'node:util';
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
  const options = flags.map(([name, { type, alias }]) => [
    name,
    { type: type === 'boolean' ? type : 'string', ...(typeof alias === 'string' && { short: alias }) },
  ]);
  const { values, positionals, tokens } = parseArgs({
    args: words,
    options: Object.fromEntries(options),
    allowPositionals: true,
    tokens: true,
  });
  const found: Record<string, unknown> = { ...values };
  if (tokens.length > Object.keys(found).length + positionals.length) return undefined;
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
    // The line has a mistake, or the builder uses more of yargs than the stand-in has.
    return undefined;
  }
}
