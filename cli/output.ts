import { writeSync } from 'node:fs';
import { codeOf } from '../lib/host/errors.ts';
import { escaped } from '../lib/host/text.ts';

/** Each chunk of the build has its own copy of this module, and all of them must wait for the same streams. */
const shared = globalThis as { gitGateStreams?: Set<NodeJS.WriteStream> };
shared.gitGateStreams ??= new Set();
const opened = shared.gitGateStreams;

/** Node takes a millisecond to set up each stream, which a command with little to say does without. */
export function streamOf(name: 'stdout' | 'stderr'): NodeJS.WriteStream {
  const stream = process[name];
  // A reader that has left, such as `head`, ends the command. One that only left stderr does not.
  if (!opened.has(stream))
    opened.add(stream.on('error', (error) => name === 'stdout' && process.exit(codeOf(error) === 'EPIPE' ? 0 : 1)));
  return stream;
}

export async function drained(): Promise<void> {
  for (const stream of opened) await new Promise((resolve) => stream.write('', resolve));
}

/** A pipe takes a text of this length whole or not at all, in any script. */
const SHORT_TEXT = 160;

/** Prints a line or several, and nothing at all for empty text. */
export function print(text: string): void {
  if (!text) return;
  try {
    if (opened.size === 0 && text.length <= SHORT_TEXT) return void writeSync(1, `${text}\n`);
  } catch {
    // The stream waits for a reader that is slow, and deals with one that has left.
  }
  streamOf('stdout').write(`${text}\n`);
}

export function warn(text: string): void {
  if (text) streamOf('stderr').write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(escaped(value, 2));
}

export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stdout.isTTY);
}

/** Only for a terminal. Anything but yes is no. */
export async function confirm(question: string): Promise<boolean> {
  const terminal = process
    .getBuiltinModule('node:readline/promises')
    .createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `).catch(() => ''), closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
