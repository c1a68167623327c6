import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { childOf, type Entry, type RawPath, statOf, under } from '../host/tree.ts';
import { SECOND } from '../host/units.ts';

/** https://bford.info/cachedir/ */
const SIGNATURE = 'Signature: 8a477f597d28d172789f06886806bc55';
const KNOWN_NAMES = ['node_modules', '.venv'];
/** What npm, pnpm, Yarn, pip and uv write as an install ends. */
const INSTALL_STAMP =
  /^(\.package-lock\.json|\.modules\.yaml|\.yarn-integrity|\.yarn-state\.yml|.*\.dist-info\/RECORD)$/;
/** What tools go on writing in an installed tree. */
const GENERATED = /^\.[^/]+\/(?!.*\/node_modules\/)|(^|\/)(__pycache__|\.cache|\.bin)\//;
const CREDENTIALS = /^\.env(\.|$)/;

export function isCache(root: string, directory: RawPath): boolean {
  if (KNOWN_NAMES.includes(posix.basename(directory))) return true;
  const tag = childOf(directory, 'CACHEDIR.TAG');
  return statOf(root, tag)?.isFile() === true && readFileSync(under(root, tag), 'latin1').startsWith(SIGNATURE);
}

/** The files in a cache that no install would bring back: those written after the last one, and a `.env` at its top. */
export function handMade(cache: RawPath, files: Entry[]): Set<Entry> {
  const inside = ({ path }: Entry): RawPath => path.slice(cache.length + 1);
  const installed = files
    .filter((file) => INSTALL_STAMP.test(inside(file)))
    .reduce((latest, { stats }) => Math.max(latest, stats.mtimeMs), 0);
  const isLater = (file: Entry): boolean =>
    installed > 0 && file.stats.mtimeMs > installed + 2 * SECOND && !GENERATED.test(inside(file));
  return new Set(files.filter((file) => isLater(file) || CREDENTIALS.test(inside(file))));
}
