import { command, NAME_HELP, NAME_HINT } from '../command.ts';

export const resume = command({
  usage: 'resume <name>',
  describe: "Reopen a session's conversation, with your answer",
  hint: NAME_HINT,
  takesName: true,
  options: (yargs) =>
    yargs
      .parserConfiguration({ 'nargs-eats-options': true, 'duplicate-arguments-array': false, 'parse-numbers': false })
      .positional('name', { type: 'string', demandOption: true, describe: NAME_HELP, NAME_HINT })
      .option('message', { alias: 'm', type: 'string', nargs: 1, describe: 'Your answer, or what to do next' }),
  async run({ name, message }) {
    if (message?.trim() === '') throw new Error('the answer after -m is empty.');
    const { resumeNamed } = await import('../board/resume.ts');
    return resumeNamed(name, message);
  },
});
