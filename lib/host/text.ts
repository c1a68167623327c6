/** Control characters, line separators, and the invisible characters that reorder text or hide it from a reader. */
const UNSAFE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the class \p{Cc} would have each hook load Unicode tables.
  /[\0-\x1f\x7f-\x9f\u2028\u2029\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** JSON escapes the C0 controls by itself, and its line breaks are layout. */
const UNSAFE_IN_JSON = new RegExp(`(?!\\n)(?:${UNSAFE.source})`, 'gu');

/** One line of at most `limit` characters that cannot steer a terminal. */
export function plain(text: string, limit = 200): string {
  const characters = [...text.slice(0, limit * 2 + 2).replace(UNSAFE, ' ')];
  return characters.length > limit ? `${characters.slice(0, limit - 1).join('')}…` : characters.join('');
}

/** Like `plain`, but whole and with its line breaks. */
export function plainLines(text: string): string[] {
  return text.split(/\r?\n/).map((line) => line.replace(UNSAFE, ' '));
}

/** Somebody else's words, set apart so that neither a reader nor a model takes them for ours. */
export function quoted(text: string, limit = 200): string {
  return JSON.stringify(plain(text, limit)).replaceAll('<', '\\u003c');
}

/** JSON in which everything that could steer a terminal or hide from a reader is written as an escape. */
export function escaped(value: unknown, indent?: number): string {
  const asEscapes = (character: string): string =>
    character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return JSON.stringify(value, null, indent).replace(UNSAFE_IN_JSON, asEscapes);
}

/** One word for a POSIX shell. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}
