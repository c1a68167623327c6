import type { Argv } from 'yargs';
import { messageOf } from '../lib/host/errors.ts';
import packageJson from '../package.json' with { type: 'json' };
import { COMMANDS } from './commands/list.ts';
import { examplesOf, nameOf } from './help.ts';
import { streamOf } from './output.ts';
import type { Parsed } from './run-command.ts';

/** Nothing if yargs has answered by itself, with help or a version. */
export async function parseFully(args: string[]): Promise<Parsed | undefined> {
  const { default: yargs } = await import('yargs/yargs');
  let chosen: Parsed | undefined;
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
        chosen = { command, args: parsed };
      },
    );
  }
  await parser.parseAsync();
  return chosen;
}
