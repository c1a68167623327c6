import picocolors from 'picocolors';
import type { Cell, Tone } from './cells.ts';

/** What a layout needs to know of the terminal. */
export interface Screen {
  /** Infinite for a pipe, where a row stays on one line. */
  columns: number;
  width(text: string): number;
  paint(cell: Cell): string;
  bold(text: string): string;
}

/** Latin letters, each one column wide. */
const NARROW = /^[\x20-\x7e\u00a1-\u00ac\u00ae-\u02ff…·]*$/;

/** `content` is everything that will be laid out. string-width takes as long to load as Node, so Latin text does without. */
export async function screenFor(content: unknown): Promise<Screen> {
  const { env, stdout } = process;
  const forced = env.FORCE_COLOR ? env.FORCE_COLOR !== '0' : undefined;
  const colors = picocolors.createColors(!env.NO_COLOR && (forced ?? (stdout.isTTY === true && env.TERM !== 'dumb')));
  const tones: Record<Tone, (text: string) => string> = {
    bad: colors.red,
    warn: colors.yellow,
    good: colors.green,
    info: colors.cyan,
    quiet: colors.dim,
  };
  const wide = NARROW.test(JSON.stringify(content)) ? undefined : (await import('string-width')).default;
  return {
    columns: Math.max(20, stdout.columns || Number(env.COLUMNS) || Number.POSITIVE_INFINITY),
    width: (text) => (wide && !NARROW.test(text) ? wide(text) : text.length),
    paint: ({ text, tone }) => (tone && text ? tones[tone](text) : text),
    bold: colors.bold,
  };
}

/** The longest start of `text` that fits, and at least one character. */
function fitting({ width }: Screen, text: string, columns: number): string {
  const kept: string[] = [];
  let used = 0;
  // Zero-width characters must not make a line of any length.
  for (const character of text) {
    used += width(character);
    if (kept.length > 0 && (used > columns || kept.length >= 4 * columns)) break;
    kept.push(character);
  }
  // Some sequences are wider than their parts.
  while (kept.length > 1 && width(kept.join('')) > columns) kept.pop();
  return kept.join('');
}

export function cut(screen: Screen, text: string, columns: number): string {
  return screen.width(text) <= columns ? text : `${fitting(screen, text, columns - 1)}…`;
}

/** Breaks at spaces, and inside a word that is longer than a line. */
export function wrap(screen: Screen, text: string, columns: number): string[] {
  if (!text || columns === Number.POSITIVE_INFINITY) return [text];
  const lines: string[] = [];
  for (let rest = text; rest; ) {
    const most = fitting(screen, rest, columns);
    const space = most.length === rest.length || rest[most.length] === ' ' ? -1 : most.lastIndexOf(' ');
    const line = space > 0 ? most.slice(0, space) : most;
    lines.push(line);
    rest = rest.slice(line.length).trimStart();
  }
  return lines;
}
