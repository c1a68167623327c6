import { existsSync, readdirSync } from 'node:fs';
import { ifPresent, readText } from '../host/files.ts';

// The layout is that of gitrepository-layout(5). Reading it takes a tenth of the time that starting git does.

/** What each ref holds, by its full name: an object id, or `ref: ` and the name of another ref. */
export type RefValues = Map<string, string>;

const VALUE = /^(?:[0-9a-f]{40}|[0-9a-f]{64}|ref: refs\/\S+)$/;
const PACKED_REF = /^([0-9a-f]+) (\S+)$/gm;
/** Names that git would pass over, or warn of. Locks are left out before this is asked. */
const ODD_NAME = /^\.|\.$|\.\.|@\{|[\0- ~^:?*[\\\x7f\ufffd]/;

/** False if something there is not a plain ref. */
function addLoose(commonDir: string, directory: string, values: RefValues): boolean {
  const entries = ifPresent(() => readdirSync(`${commonDir}/${directory}`, { withFileTypes: true })) ?? [];
  return entries.every((entry) => {
    const ref = `${directory}/${entry.name}`;
    if (ref.endsWith('.lock')) return true;
    if (ODD_NAME.test(entry.name)) return false;
    if (entry.isDirectory()) return addLoose(commonDir, ref, values);
    const value = entry.isFile() ? readText(`${commonDir}/${ref}`)?.trimEnd() : undefined;
    values.set(ref, value ?? '');
    return VALUE.test(value ?? '');
  });
}

/**
 * The refs under `directories`, and those named in `singles`. Nothing if git must be asked: the repository has a
 * reftable, or a ref is broken, is a link or has just been deleted.
 */
export function readRefFiles(commonDir: string, directories: string[], singles: string[]): RefValues | undefined {
  if (existsSync(`${commonDir}/reftable`)) return undefined;
  const values: RefValues = new Map();
  // Git packs a ref before it deletes the loose file. In this order, a ref that is being packed is seen at least once.
  if (!directories.every((directory) => addLoose(commonDir, directory, values))) return undefined;
  for (const ref of singles) {
    const value = readText(`${commonDir}/${ref}`)?.trimEnd();
    if (value !== undefined && !VALUE.test(value)) return undefined;
    if (value) values.set(ref, value);
  }
  const prefixes = directories.map((directory) => `${directory}/`);
  for (const [, id = '', ref = ''] of readText(`${commonDir}/packed-refs`)?.matchAll(PACKED_REF) ?? []) {
    const isWanted = prefixes.some((prefix) => ref.startsWith(prefix)) || singles.includes(ref);
    if (isWanted && !values.has(ref)) values.set(ref, id);
  }
  return values;
}
