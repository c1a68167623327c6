import type { ArgumentsCamelCase, Argv } from 'yargs';

export interface Command<Args = object> {
  /** In yargs' notation, such as `show <id>`. */
  usage: string;
  /** `false` hides the command. */
  describe: string | false;
  /** Added to a usage error. */
  hint?: string;
  /** Whether the shell completes its argument with the names on the board. */
  takesName?: boolean;
  options?(yargs: Argv): Argv<Args>;
  /**
   * Returns the exit code, 0 if nothing. A plain command line is read without
   * yargs, so an option's default belongs here and not in `options`.
   */
  run(args: ArgumentsCamelCase<Args>): Promise<number | undefined>;
}

export function command<Args>(definition: Command<Args>): Command {
  return definition as unknown as Command;
}

export const jsonOption = { type: 'boolean', describe: 'Print JSON' } as const;

export const NAME_HELP = "A branch, a worktree's name, or an id from status or log";

export const NAME_HINT = 'Name the session by its branch, as `git gate status` shows it.';
