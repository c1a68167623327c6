import { basename, dirname } from 'node:path';
import { isGreen } from '../../lib/board/assemble.ts';
import type { Board } from '../../lib/board/types.ts';
import { SECOND } from '../../lib/host/units.ts';
import { viewOf } from '../render/view.ts';
import type { BoardOptions } from './options.ts';
import { present, rowLimit, savePage } from './present.ts';
import { boardHere } from './read.ts';
import { type Reading, WATCH_INTERVAL, watch } from './watch.ts';

async function read(): Promise<[Reading, Board]> {
  const { workspace, board } = await boardHere();
  const { commonDir } = workspace.repo;
  const name = basename(basename(commonDir).startsWith('.') ? dirname(commonDir) : commonDir);
  return [(limit) => viewOf(name, board, limit), board];
}

export async function showStatus(options: BoardOptions): Promise<number> {
  const [reading, board] = await read();
  await present(options, [reading], board);
  return options.strict && !isGreen(board) ? 1 : 0;
}

export function watchStatus(options: BoardOptions): Promise<never> {
  return watch(async () => {
    const [reading, board] = await read();
    savePage(options, [reading], (5 * WATCH_INTERVAL) / SECOND);
    return [reading, JSON.stringify(board)];
  }, rowLimit(options));
}
