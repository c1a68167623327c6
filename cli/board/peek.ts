import { peekedBoard } from '../../lib/board/peeked.ts';
import { passesStrict } from '../../lib/board/strict.ts';
import type { Board } from '../../lib/board/types.ts';
import { mapLimited, withDeadline } from '../../lib/host/async.ts';
import { messageOf } from '../../lib/host/errors.ts';
import { plain } from '../../lib/host/text.ts';
import { formatDuration } from '../../lib/host/units.ts';
import { peekAt } from '../../lib/sharing/peek/fetch.ts';
import { parseTarget, printable } from '../../lib/sharing/peek/target.ts';
import { warn } from '../output.ts';
import { failedView, viewOf } from '../render/view.ts';
import type { BoardOptions } from './options.ts';
import { present } from './present.ts';
import type { Reading } from './watch.ts';

const AT_ONCE = 4;

type Outcome = { url: string } & (Board | { error: string });

async function peekOne(typed: string, timeout: number): Promise<Outcome> {
  const url = printable(typed);
  const controller = new AbortController();
  try {
    const peeked = await withDeadline(peekAt(parseTarget(typed), controller.signal), timeout, () => {
      throw new Error(`not read within ${formatDuration(timeout)}. Allow longer with --timeout.`);
    });
    return { url, ...peekedBoard(peeked) };
  } catch (error) {
    return { url, error: plain(messageOf(error), 400) };
  } finally {
    controller.abort();
  }
}

export async function peekAll(urls: string[], options: BoardOptions & { timeout: number }): Promise<number> {
  const repositories = await mapLimited(urls, AT_ONCE, (url) => peekOne(url, options.timeout));
  const readings = repositories.map(
    (outcome): Reading =>
      (limit) =>
        'error' in outcome
          ? failedView(outcome.url, outcome.error)
          : viewOf([{ name: outcome.url, board: outcome }], limit),
  );
  await present(options, readings, { repositories });
  // On a terminal the board has just said it.
  const failed = process.stdout.isTTY && !options.json ? [] : repositories.filter((outcome) => 'error' in outcome);
  for (const { url, error } of failed) warn(`git gate: ${plain(url)}: ${error}`);
  return repositories.some((outcome) => 'error' in outcome || (options.strict && !passesStrict(outcome))) ? 1 : 0;
}
