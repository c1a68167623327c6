import { HOUR, parseDuration } from '../../lib/host/units.ts';
import { boardOptions } from '../board/options.ts';
import { command } from '../command.ts';

export const peek = command({
  usage: 'peek <url..>',
  describe: 'Show the board of repositories over HTTP(S), with no clone',
  options: (yargs) =>
    boardOptions(yargs)
      .positional('url', { type: 'string', array: true, demandOption: true, describe: 'As you would clone it' })
      .option('timeout', {
        type: 'string',
        default: '60s',
        coerce: (text) => parseDuration(String(text)),
        describe: 'For each repository',
      })
      .epilogue(
        "Credentials come from the URL, from git's credential helper, or from GIT_GATE_TOKEN for the host in GIT_GATE_TOKEN_HOST. GH_TOKEN, GITHUB_TOKEN and GITLAB_TOKEN work for their own hosts.",
      ),
  async run({ url, ...options }) {
    if (options.timeout <= 0 || options.timeout > HOUR)
      throw new Error('--timeout must be more than 0 and at most 1h.');
    const { peekAll } = await import('../board/peek.ts');
    return peekAll(url, options);
  },
});
