import { readdirSync } from 'node:fs';
import { codeOf } from '../host/errors.ts';
import { ifPresent, readText } from '../host/files.ts';
import { packedRefs } from './packed-refs.ts';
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
      return packedRefs(commonDir, ref)[0]?.[1];
    },
    list(directory) {
      const found = new Map<string, string>();
      addLoose(directory, found);
      for (const [ref, id] of packedRefs(commonDir, directory)) if (!found.has(ref)) found.set(ref, id);
      return [...found].filter(([, value]) => value);
    },
  };
}
