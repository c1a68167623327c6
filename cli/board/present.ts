import { plain } from '../../lib/host/text.ts';
import { print, printJson } from '../output.ts';
import { PAGE_ROWS, writePage } from '../render/page.ts';
import { boardLines, GLANCE } from '../render/terminal.ts';
import type { BoardOptions } from './options.ts';
import type { Reading } from './watch.ts';

export function rowLimit({ all }: BoardOptions, usual = GLANCE): number {
  return all ? Number.POSITIVE_INFINITY : usual;
}

export function savePage(options: BoardOptions, readings: Reading[], refresh?: number): void {
  if (options.html === undefined) return;
  const views = readings.map((reading) => reading(rowLimit(options, PAGE_ROWS)));
  writePage(options.html, views, refresh);
}

/** Writes the page if one is wanted, and prints the JSON or the boards. */
export async function present(options: BoardOptions, readings: Reading[], json: unknown): Promise<void> {
  savePage(options, readings);
  if (options.json) return printJson(json);
  const boards = await Promise.all(readings.map((reading) => boardLines(reading(rowLimit(options)))));
  const written = options.html === undefined ? [] : [`Wrote ${plain(options.html, 1000)}`];
  print([...boards.map((lines) => lines.join('\n')), ...written].join('\n\n'));
}
