import type { Argv } from 'yargs';
import { jsonOption } from '../command.ts';

export interface BoardOptions {
  all?: boolean;
  html?: string;
  strict?: boolean;
  json?: boolean;
}

/** What `status` and `peek` share. */
export function boardOptions<T>(yargs: Argv<T>): Argv<T & BoardOptions> {
  return yargs
    .option('all', { type: 'boolean', describe: 'Show every row of a long section' })
    .option('html', { type: 'string', requiresArg: true, describe: 'Write the board to this file as one page' })
    .option('strict', { type: 'boolean', describe: 'Exit 1 on unacked debt, or if any could be missing' })
    .option('json', jsonOption);
}
