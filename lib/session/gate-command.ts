import { cliCommand } from '../host/self.ts';

// What an agent's shell command does with the gate.

/** Words that the shell takes as they stand: bare, in single quotes, or in double quotes with nothing to expand. */
const LITERAL_ARGUMENTS = /^(?:[ \t]|[\w@%+=:,./-]|'[^']*'|"(?:[^"$`\\]|\\["\\$`])*")*(?: 2>&1)?$/;
const MAX_COMMAND_LENGTH = 20_000;

/** Whether a shell command is `declare` or `end` and nothing else, so that approving it approves no more than that. */
export function isBareGateCommand(command: string): boolean {
  const text = command.trim();
  const prefixes = ['git gate', 'git-gate', cliCommand()].flatMap((gate) => [`${gate} declare `, `${gate} end `]);
  const prefix = prefixes.find((candidate) => `${text} `.startsWith(candidate));
  return (
    prefix !== undefined && text.length < MAX_COMMAND_LENGTH && LITERAL_ARGUMENTS.test(text.slice(prefix.length - 1))
  );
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
