import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { ifPresent } from '../host/files.ts';

// Git sorts `packed-refs` by the bytes of each name, so a few small reads find a ref among any number.

/** A part of the file that is no larger than this is read whole. */
const BLOCK = 4096;
const SORTED = /^# pack-refs with:.* sorted /;
const WHOLE_LINE = /\n\w+ (.*)\n/;

/** Text with one character for each byte. */
type Reader = (from: number, to: number) => string;

/** Two offsets that enclose the line where `name` is, or would be. */
function bracket(read: Reader, size: number, name: string): [number, number] {
  let [from, to] = [0, size];
  while (to - from > BLOCK) {
    const middle = Math.floor((from + to) / 2);
    const line = WHOLE_LINE.exec(read(middle, middle + BLOCK / 4));
    if (!line) break;
    if ((line[1] ?? '') < name) from = middle + line.index;
    else to = middle + line.index + line[0].length;
  }
  return [from, to];
}

/** Whole lines of the file, among them those of all refs from `first` to `last`, which are names as Latin-1 bytes. */
function linesAround(file: number, first: string, last: string): string {
  const read: Reader = (from, to) => {
    const buffer = Buffer.allocUnsafe(to - from);
    return buffer.toString('latin1', 0, readSync(file, buffer, 0, buffer.length, from));
  };
  const { size } = fstatSync(file);
  if (size <= BLOCK || !SORTED.test(read(0, 100))) return read(0, size);
  const [from, to] = bracket(read, size, first);
  return read(from, last === first ? to : bracket(read, size, last)[1]);
}

/** The packed ref of this name, or all those below it if it ends in a slash. */
export function packedRefs(commonDir: string, name: string): [ref: string, id: string][] {
  const file = ifPresent(() => openSync(`${commonDir}/packed-refs`, 'r'));
  if (file === undefined) return [];
  try {
    const [bytes, isDirectory] = [Buffer.from(name).toString('latin1'), name.endsWith('/')];
    const lines = linesAround(file, bytes, isDirectory ? `${bytes}\u0100` : bytes);
    const [text, wanted] = [`\n${Buffer.from(lines, 'latin1')}`, isDirectory ? ` ${name}` : ` ${name}\n`];
    const found: [string, string][] = [];
    for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + 1))
      found.push([text.slice(at + 1, text.indexOf('\n', at)), text.slice(text.lastIndexOf('\n', at) + 1, at)]);
    return found;
  } finally {
    closeSync(file);
  }
}
