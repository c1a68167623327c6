import { messageOf } from '../../lib/host/errors.ts';
import { SECOND } from '../../lib/host/units.ts';
import { print } from '../output.ts';
import { boardLines } from '../render/terminal.ts';
import { failedView, type View } from '../render/view.ts';

export const WATCH_INTERVAL = 2 * SECOND;

/** The other screen, with no cursor, and with no wrapping: a long command must not push the top line out. */
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l';
const LEAVE = '\x1b[?7h\x1b[?25h\x1b[?1049l';

/** A reading of the board, as a view with so many rows in each section. */
export type Reading = (limit: number) => View;

/** Gives each section as many rows as the window has room for. The suggested commands are the first to go. */
async function frame(reading: Reading, height: number): Promise<string[]> {
  const whole = await boardLines(reading(height));
  if (whole.length <= height) return whole;
  for (let limit = height; ; limit = Math.floor(limit * 0.8)) {
    const view = reading(limit);
    const lines = await boardLines({ ...view, sections: view.sections.map((section) => ({ ...section, steps: [] })) });
    if (lines.length <= height || limit <= 1) return lines.slice(0, height);
  }
}

function takeScreen(): void {
  const { stdin, stdout } = process;
  stdout.write(ENTER);
  process.on('exit', () => stdout.write(LEAVE));
  if (!stdin.isTTY) return;
  // Raw, so that keys are not echoed over the board. Ctrl-C and Ctrl-D then arrive as characters.
  stdin.setRawMode(true).on('data', (keys) => {
    if (['q', '\x03', '\x04'].some((key) => keys.includes(key))) process.exit(0);
  });
}

/** Redraws until `q` or a signal. Into a pipe, it prints the board whenever more than its ages has changed. */
export async function watch(read: () => Promise<[Reading, string]>, limit: number): Promise<never> {
  const { stdout, env } = process;
  const redraws = stdout.isTTY && env.TERM !== 'dumb';
  // The first failure is an error like any other. A later one is shown until a reading works again.
  let [reading, version] = await read();
  let printed: string | undefined;
  let wake = (): void => {};
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(0));
  stdout.on('resize', () => wake());
  if (redraws) takeScreen();

  for (;;) {
    if (redraws) {
      // Each line is cleared before it is written: after a full one, clearing would take its last character.
      const lines = await frame(reading, stdout.rows || 24);
      stdout.write(
        `\x1b[H${lines.map((line) => `\x1b[2K${line}`).join('\n')}${lines.length < stdout.rows ? '\n\x1b[J' : ''}`,
      );
    } else if (version !== printed) print(`${(await boardLines(reading(limit))).join('\n')}\n`);
    printed = version;
    await new Promise<void>((resolve) => {
      wake = resolve;
      setTimeout(resolve, WATCH_INTERVAL);
    });
    [reading, version] = await read().catch((error): [Reading, string] => [
      () => failedView('git gate', messageOf(error)),
      messageOf(error),
    ]);
  }
}
