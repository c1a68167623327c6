import { plain } from '../../lib/host/text.ts';
import { readBoard } from '../../lib/session/board.ts';
import { command, jsonOption, lookHere } from '../command.ts';
import { print, printJson } from '../output.ts';

export const status = command({
  usage: 'status',
  describe: 'Show sessions and debt',
  options: (yargs) => yargs.option('json', jsonOption),
  async run({ json }) {
    const board = await readBoard(await lookHere('repair'));
    if (json) printJson(board);
    else {
      for (const { id, agent, state, liveness } of board.sessions) print(plain(`${id} ${agent} ${state} ${liveness}`));
      for (const { state, branch, findings } of board.markers)
        print(plain(`${state} ${branch} ${findings.map(({ check, count }) => `${check} ${count}`).join(', ')}`));
    }
    return 0;
  },
});
