import { quoted } from '../../lib/host/text.ts';
import { parseDuration } from '../../lib/host/units.ts';
import { command, jsonOption } from '../command.ts';

function parsePid(word: string): number {
  if (!/^[1-9]\d{0,8}$/.test(word))
    throw new Error(`${quoted(word, 40)} is not a pid. \`git gate clean\` lists the pids.`);
  return Number(word);
}

export const clean = command({
  usage: 'clean',
  describe: 'End what finished sessions left running, or only the processes named: clean [PID…]',
  options: (yargs) =>
    yargs
      // The pids are read as plain words: with the CLI's parser settings, a variadic positional keeps only its last.
      .strict(false)
      .strictOptions()
      .option('safe', { type: 'boolean', describe: 'Leave containers, and servers that listen on a port, running' })
      .option('session', {
        type: 'string',
        nargs: 1,
        describe: 'Only what these sessions left: whole ids, with commas between',
      })
      .option('grace', {
        type: 'string',
        coerce: parseDuration,
        describe: 'The wait between TERM and KILL [default: 5s]',
      })
      .option('yes', { alias: 'y', type: 'boolean', describe: 'Act without asking' })
      .option('json', jsonOption),
  async run({ _: [, ...words], '--': more, safe, session, grace, yes, json }) {
    const pids = [...words, ...((more as string[] | undefined) ?? [])].map((word) => parsePid(String(word)));
    const { runClean } = await import('../sweep/index.ts');
    return runClean({
      pids: pids.length > 0 ? pids : undefined,
      sessions: session?.split(','),
      safe,
      grace,
      yes,
      json,
    });
  },
});
