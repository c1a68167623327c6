import { readdirSync, statSync } from 'node:fs';
import { codeOf } from '../host/errors.ts';
import { ifPresent, readText } from '../host/files.ts';
import type { RefSource } from './ref-table.ts';

// The layout is that of gitrepository-layout(5). Reading a ref there takes a hundredth of the time that starting git
// does. A file with a bad name or bad content is passed over, as it is by git.

const VALUE = /^(?:[0-9a-f]{40}|[0-9a-f]{64}|ref: refs\/\S+)$/;
/** What git-check-ref-format(1) forbids. A name may come from a teammate's note, and must not lead out of `refs/`. */
const BAD_NAME = /^(?!refs\/)|\/[./]|\.\.|\.lock(\/|$)|[./]$|@\{|[\0- ~^:?*[\\\x7f]/;

/** Empty for a broken ref, which also hides its packed value. A directory in its place is no ref. */
function looseValue(file: string): string | undefined {
  try {
    const value = readText(file)?.trimEnd();
    return value === undefined || VALUE.test(value) ? value : '';
  } catch (error) {
    if (codeOf(error) === 'EACCES') return '';
    if (codeOf(error) === 'EISDIR' || codeOf(error) === 'ENAMETOOLONG') return undefined;
    throw error;
  }
}

/** Git packs a ref before it deletes the loose file. So the loose files are read first, and then the pack as it is by then. */
export function refFiles(commonDir: string): RefSource {
  let pack = { stamp: '', text: '' };
  const packed = (): string => {
    const file = `${commonDir}/packed-refs`;
    const stats = statSync(file, { throwIfNoEntry: false });
    const stamp = stats ? `${stats.ino} ${stats.ctimeMs} ${stats.size}` : '';
    if (stamp !== pack.stamp) pack = { stamp, text: `\n${readText(file) ?? ''}` };
    return pack.text;
  };

  function addLoose(directory: string, found: Map<string, string>): void {
    for (const entry of ifPresent(() => readdirSync(`${commonDir}/${directory}`, { withFileTypes: true })) ?? []) {
      const ref = directory + entry.name;
      if (BAD_NAME.test(ref)) continue;
      if (entry.isDirectory()) addLoose(`${ref}/`, found);
      const value = entry.isDirectory() ? undefined : looseValue(`${commonDir}/${ref}`);
      if (value !== undefined) found.set(ref, value);
    }
  }

  return {
    value(ref) {
      if (BAD_NAME.test(ref)) return undefined;
      const value = looseValue(`${commonDir}/${ref}`);
      if (value !== undefined) return value || undefined;
      const text = packed();
      const end = text.indexOf(` ${ref}\n`);
      return end < 0 ? undefined : text.slice(text.lastIndexOf('\n', end) + 1, end);
    },
    list(directory) {
      const found = new Map<string, string>();
      addLoose(directory, found);
      const text = packed();
      for (let at = text.indexOf(` ${directory}`); at >= 0; at = text.indexOf(` ${directory}`, at + 1)) {
        const ref = text.slice(at + 1, text.indexOf('\n', at));
        if (!found.has(ref)) found.set(ref, text.slice(text.lastIndexOf('\n', at) + 1, at));
      }
      return [...found].filter(([, value]) => value);
    },
  };
}
