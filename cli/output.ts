/** Prints a line or several, and nothing at all for empty text. */
export function print(text: string): void {
  if (text) process.stdout.write(`${text}\n`);
}

export function warn(text: string): void {
  if (text) process.stderr.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  // JSON escapes the C0 controls but not DEL and the C1 controls, which some terminals obey.
  print(
    JSON.stringify(value, null, 2).replace(
      /[\u007f-\u009f]/g,
      (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
    ),
  );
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
