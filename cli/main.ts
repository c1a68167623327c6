import type { ArgumentsCamelCase, Argv } from 'yargs';
import { messageOf } from '../lib/host/errors.ts';
import { plainLines } from '../lib/host/text.ts';
import packageJson from '../package.json' with { type: 'json' };
import type { Command } from './command.ts';
import { COMMANDS } from './commands/list.ts';
import { enterRepo } from './enter-repo.ts';
import { examplesOf, nameOf, overview } from './help.ts';
import { drained, print, streamOf, warn } from './output.ts';

async function parse(args: string[]): Promise<number | undefined> {
  const { default: yargs } = await import('yargs/yargs');
  let chosen: (() => Promise<number | undefined>) | undefined;
  const parser = yargs(args)
    .scriptName('git gate')
    .detectLocale(false)
    .version(packageJson.version)
    .alias('h', 'help')
    .parserConfiguration({
      'populate--': true,
      'parse-positional-numbers': false,
      'parse-numbers': false,
      'dot-notation': false,
      'duplicate-arguments-array': false,
    })
    .strict()
    .recommendCommands()
    .exitProcess(false)
    .wrap(Math.min(streamOf('stdout').columns || 100, 120))
    .fail((message, error) => {
      const typed = COMMANDS.find((command) => nameOf(command) === args[0]);
      const help = `See \`git gate help${typed ? ` ${args[0]}` : ''}\`.`;
      throw new Error([message ?? messageOf(error), typed?.hint, help].filter(Boolean).join('\n'));
    });
  for (const command of COMMANDS) {
    const { usage, describe, options = (builder: Argv): Argv => builder } = command;
    parser.command(
      usage,
      describe as string,
      (builder) => options(builder).example(examplesOf(command)),
      (parsed) => {
        chosen = () => runCommand(command, parsed);
      },
    );
  }
  await parser.parseAsync();
  return chosen?.();
}

/** These change nothing in a repository, and work outside one. */
const ANYWHERE = ['completion', 'peek'];

async function runCommand(command: Command, args: ArgumentsCamelCase): Promise<number | undefined> {
  if (!ANYWHERE.includes(nameOf(command))) enterRepo();
  return command.run(args);
}

async function main(args: string[]): Promise<number | undefined> {
  // `git gate --help` never gets here: git turns it into a request for a manual page.
  if (args.length === 0 || ['help', '-h', '--help'].includes(args[0] ?? '')) {
    const topic = COMMANDS.find((command) => nameOf(command) === args[1]);
    if (topic) return parse([nameOf(topic), '--help']);
    print(overview(COMMANDS));
    return 0;
  }
  const [flag, , typed, ...words] = args;
  const begun = flag === '--get-yargs-completions' ? words.at(-1) : undefined;
  if (begun?.startsWith('-') === false && COMMANDS.some((command) => command.takesName && nameOf(command) === typed))
    return (await import('./board/complete.ts')).completeName(begun);
  const bare =
    args.length === 1 && COMMANDS.find((command) => nameOf(command) === args[0] && !command.usage.includes('<'));
  // With nothing to parse, yargs would only add its 25 ms.
  return bare ? runCommand(bare, { _: args, $0: 'git gate' } as ArgumentsCamelCase) : parse(args);
}

main(process.argv.slice(2))
  .catch((error) => {
    warn(`git gate: ${plainLines(messageOf(error)).join('\n')}`);
    return 1;
  })
  // A check that ran past its deadline must not keep the command alive, but the output must drain first.
  .then((code = 0) => drained().then(() => process.exit(code)));
