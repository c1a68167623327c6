// Shell prompts and status bars run these all day, so they start without the code of the other commands.
import { log } from './commands/log.ts';
import { show } from './commands/show.ts';
import { status } from './commands/status.ts';
import { parsePlain } from './parse-plain.ts';
import { exitAfter, runCommand } from './run-command.ts';

const parsed = parsePlain([status, show, log], process.argv.slice(2));
if (parsed) exitAfter(runCommand(parsed));
else import('./main.ts');
