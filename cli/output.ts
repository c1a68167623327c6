import { escaped } from '../lib/host/text.ts';

/** Prints a line or several, and nothing at all for empty text. */
export function print(text: string): void {
  if (text) process.stdout.write(`${text}\n`);
}

export function warn(text: string): void {
  if (text) process.stderr.write(`${text}\n`);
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
