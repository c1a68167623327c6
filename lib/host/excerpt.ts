import { plain } from './text.ts';

const MAX_LINE = 300;
const HEAD_LINES = 10;
const TAIL_LINES = 60;
const TAIL_CHARACTERS = 4000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colours are what it removes.
const COLOURS = /\x1b\[[\d;?]*[A-Za-z]/g;

/** Passes on a command's output as quoted lines, in bounded memory: all of it, or its start at once and its end later. */
export class Excerpt {
  private partial = '';
  private count = 0;
  private last: string[] = [];

  constructor(
    private readonly show: (line: string) => void,
    private readonly head = HEAD_LINES,
  ) {}

  add(text: string): void {
    const lines = (this.partial + text).split('\n');
    this.partial = (lines.pop() ?? '').slice(0, 4 * MAX_LINE);
    for (const line of lines) {
      if (!line.trim()) continue;
      if (this.count++ < this.head) this.show(`> ${readable(line)}`);
      if (this.last.push(line.slice(0, 4 * MAX_LINE)) > 2 * TAIL_LINES) this.last = this.last.slice(-TAIL_LINES);
    }
  }

  /** Shows up to so many last lines that it held back, and returns the end of the output. */
  finish(lines = TAIL_LINES): string {
    this.add('\n');
    const tail = this.last.slice(-lines).map(readable);
    while (tail.join('').length > TAIL_CHARACTERS) tail.shift();
    const held = Math.max(0, this.count - this.head);
    if (held > tail.length) this.show(`(${held - tail.length} lines left out)`);
    for (const line of tail.slice(Math.max(0, tail.length - held))) this.show(`> ${line}`);
    return tail.join('\n');
  }
}

const readable = (line: string): string => plain(line.replace(COLOURS, '').trimEnd(), MAX_LINE);
