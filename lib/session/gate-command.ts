import { cliCommand } from '../host/self.ts';

// What an agent's shell command does with the gate.

/** Words that the shell takes as they stand: bare, in single quotes, or in double quotes with nothing to expand. */
const LITERAL_ARGUMENTS = /^(?:[ \t]|[\w@%+=:,./-]|'[^']*'|"(?:[^"$`\\]|\\["\\$`])*")*(?: 2>&1)?$/;
const MAX_COMMAND_LENGTH = 20_000;

/**
 * Says something only of a shell command that is `declare` or `end` and nothing else, so that approving it approves
 * no more than that. A `merge` or a `done` may run the project's own commands.
 */
export function bareGateCommand(command: string, session: string): 'only records' | 'may run code' | undefined {
  const text = command.trim();
  if (!text.includes('gate')) return undefined;
  const prefixes = ['git gate', 'git-gate', cliCommand()].flatMap((gate) => [`${gate} declare `, `${gate} end `]);
  const prefix = prefixes.find((candidate) => `${text} `.startsWith(candidate));
  const rest = prefix && text.length < MAX_COMMAND_LENGTH ? text.slice(prefix.length - 1) : undefined;
  if (rest === undefined || !LITERAL_ARGUMENTS.test(rest)) return undefined;
  if (prefix?.endsWith(' end ') || /^( --session [\w.:@-]+)? (ask|park|close)( |$)/.test(rest)) return 'only records';
  // With these, the commands that would run are another worktree's.
  const elsewhere = rest.replace(`--session ${session}`, '').replace(/(-m|--message) ("[^"]*"|'[^']*')/, '');
  return /-\W*(C|session)/.test(elsewhere) ? undefined : 'may run code';
}

/** Whether a shell command may run the gate's `verb`, as `git gate`, `git-gate` or by its path. */
export function mayRunGate(command: string, verb: 'declare' | 'end'): boolean {
  return new RegExp(`[\\s/-]gate['"]?\\s+${verb}\\b`).test(command);
}

/** Words in quotes, as in a search or a commit message, do not count. A quoted path of the gate does. */
export function declares(command: string): boolean {
  const unquoted = command.replace(/'[^']*'|"[^"]*"/g, (text) => (/gate.$/.test(text) ? '/gate' : ''));
  return mayRunGate(unquoted, 'declare');
}
