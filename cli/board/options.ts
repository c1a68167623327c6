import type { Argv } from 'yargs';
import { jsonOption } from '../command.ts';

export interface BoardOptions {
  all?: boolean;
  html?: string;
  strict?: boolean;
  json?: boolean;
}

/** A flag that is given twice means its last value. */
export const lastOf = (typed: string | string[]): string => [typed].flat().at(-1) ?? '';

/** What `status` and `peek` share. */
export function boardOptions<T>(yargs: Argv<T>): Argv<T & BoardOptions> {
  // Without this, only the last URL or directory would be kept.
  return yargs
    .parserConfiguration({ 'duplicate-arguments-array': true, 'parse-positional-numbers': false })
    .option('all', { type: 'boolean', describe: 'Show every row of a long section' })
    .option('html', {
      type: 'string',
      requiresArg: true,
      coerce: lastOf,
      describe: 'Write the board to this file as one page',
    })
    .option('strict', { type: 'boolean', describe: 'Exit 1 on unacked debt, or if any could be missing' })
    .option('json', jsonOption);
}
