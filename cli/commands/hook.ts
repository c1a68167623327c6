import { ADAPTERS } from '../../lib/agents/list.ts';
import { command } from '../command.ts';

/** For the help text. A real call is dispatched before yargs loads. */
export const hook = command({
  usage: 'hook <agent> <event>',
  describe: "What an agent's hooks call, with the payload on stdin",
  options: (yargs) =>
    yargs
      .positional('agent', { choices: ADAPTERS.map(({ name }) => name) })
      .positional('event', { type: 'string', describe: "In the agent's own spelling, such as SessionStart" }),
  async run() {
    throw new Error('hook takes no options. See `git gate help hook`.');
  },
});
