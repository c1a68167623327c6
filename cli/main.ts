import { COMMANDS } from './commands/list.ts';
import { nameOf, overview } from './help.ts';
import { print } from './output.ts';
import { parseFully } from './parse-fully.ts';
import { parsePlain } from './parse-plain.ts';
import { runCommand } from './run-command.ts';

export async function main(args: string[]): Promise<number | undefined> {
  // `git gate --help` never gets here: git turns it into a request for a manual page.
  if (args.length === 0 || ['help', '-h', '--help'].includes(args[0] ?? '')) {
    const topic = COMMANDS.find((command) => nameOf(command) === args[1]);
    if (topic) return runCommand(await parseFully([nameOf(topic), '--help']));
    print(overview(COMMANDS));
    return 0;
  }
  const [flag, , typed, ...words] = args;
  const begun = flag === '--get-yargs-completions' ? words.at(-1) : undefined;
  if (begun?.startsWith('-') === false && COMMANDS.some((command) => command.takesName && nameOf(command) === typed))
    return (await import('./board/complete.ts')).completeName(begun);
  return runCommand(parsePlain(COMMANDS, args) ?? (await parseFully(args)));
}
