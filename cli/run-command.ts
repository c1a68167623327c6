import type { ArgumentsCamelCase } from 'yargs';
import { messageOf } from '../lib/host/errors.ts';
import { plainLines } from '../lib/host/text.ts';
import type { Command } from './command.ts';
import { enterRepo } from './enter-repo.ts';
import { nameOf } from './help.ts';
import { drained, warn } from './output.ts';

export interface Parsed {
  command: Command;
  args: ArgumentsCamelCase;
}

/** These change nothing in a repository, and work outside one. */
const ANYWHERE = ['completion', 'peek'];

export async function runCommand(parsed: Parsed | undefined): Promise<number | undefined> {
  if (!parsed) return 0;
  if (!ANYWHERE.includes(nameOf(parsed.command))) enterRepo();
  return parsed.command.run(parsed.args);
}

/** Ends the process with the exit code, or with the error. */
export function exitAfter(work: Promise<number | undefined>): void {
  work
    .catch((error) => {
      warn(`git gate: ${plainLines(messageOf(error)).join('\n')}`);
      return 1;
    })
    // A check that ran past its deadline must not keep the command alive, but the output must drain first.
    .then((code = 0) => drained().then(() => process.exit(code)));
}
