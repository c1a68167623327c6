// Agents and shell prompts run these commands all day, so each starts without the code of the others.
import type { Command } from './command.ts';
import { status } from './commands/status.ts';
import { parsePlain } from './parse-plain.ts';
import { exitAfter, runCommand } from './run-command.ts';

const EVERYDAY = new Map<string, () => Promise<Command>>([
  ['declare', async () => (await import('./commands/declare.ts')).declare],
  ['start', async () => (await import('./commands/start.ts')).start],
  ['end', async () => (await import('./commands/end.ts')).end],
  ['status', async () => status],
  ['show', async () => (await import('./commands/show.ts')).show],
  ['log', async () => (await import('./commands/log.ts')).log],
  ['sweep', async () => (await import('./commands/sweep.ts')).sweep],
]);

async function main(args: string[]): Promise<number | undefined> {
  const command = await EVERYDAY.get(args[0] ?? '')?.();
  const parsed = command && parsePlain([command], args);
  return parsed ? runCommand(parsed) : (await import('./main.ts')).main(args);
}

exitAfter(main(process.argv.slice(2)));
