import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { groupBy } from '../host/groups.ts';
import { PACKAGE_DIRECTORIES } from '../host/package-directories.ts';
import { childOf, type Entry, type RawPath, statOf, under } from '../host/tree.ts';
import { SECOND } from '../host/units.ts';

/** https://bford.info/cachedir/ */
const SIGNATURE = 'Signature: 8a477f597d28d172789f06886806bc55';
/** What npm, pnpm, Yarn, pip and uv write as an install ends. */
const INSTALL_STAMP =
  /^(\.package-lock\.json|\.modules\.yaml|\.yarn-integrity|\.yarn-state\.yml|.*\.dist-info\/RECORD)$/;
/** What tools go on writing in an installed tree. */
const GENERATED = /^\.[^/]+\/(?!.*\/node_modules\/)|(^|\/)(__pycache__|\.cache|\.bin)\//;
/** What an installer leaves at the top. */
const INSTALLERS_OWN = /^(\.[^/]+|pyvenv\.cfg|CACHEDIR\.TAG)$/;
/** The longest that one package takes to unpack. */
const UNPACKING = 10 * SECOND;
const CREDENTIALS = /^\.env(\.|$)/;

export function isCache(root: string, directory: RawPath): boolean {
  if (PACKAGE_DIRECTORIES.includes(posix.basename(directory))) return true;
  const tag = childOf(directory, 'CACHEDIR.TAG');
  return statOf(root, tag)?.isFile() === true && readFileSync(under(root, tag), 'latin1').startsWith(SIGNATURE);
}

/** The installed package that a path lies in, such as `node_modules/@scope/name` or `…/site-packages/name`. */
const packageOf = ({ path }: Entry): string =>
  /^(?:.*\/)?(?:node_modules\/(?:@[^/]+\/)?|site-packages\/)[^/]+/.exec(path)?.[0] ?? '';

const isManifest = ({ path }: Entry): boolean => path.endsWith('/package.json');

/** An installer writes a package's files in one go. Copies and links from its store keep their old times. */
function changedSinceInstall(files: Entry[]): Entry[] {
  const installed = files.reduce((first, { stats }) => Math.min(first, stats.birthtimeMs || stats.ctimeMs), Infinity);
  return files.filter(
    ({ stats: { mtimeMs, ctimeMs } }) => mtimeMs > installed + UNPACKING && mtimeMs > ctimeMs - SECOND,
  );
}

/**
 * The files in a cache that no install would bring back:
 * 1. A `.env` at its top.
 * 2. Those written after the last install.
 * 3. Those written in a package after that package was installed.
 * 4. Those in `node_modules` that belong to no package, and those at the top of `.venv`.
 */
export function handMade(cache: RawPath, entries: Entry[]): Set<Entry> {
  const inside = ({ path }: Entry): RawPath => path.slice(cache.length + 1);
  const kept = entries.filter((entry) => CREDENTIALS.test(inside(entry)));
  const stamps = entries.filter((entry) => INSTALL_STAMP.test(inside(entry)));
  // Some installers, such as Bun, leave no stamp.
  const hasPackages = posix.basename(cache) === 'node_modules' && entries.some(isManifest);
  if (stamps.length === 0 && !hasPackages) return new Set(kept);

  const lastInstall = stamps.reduce((latest, { stats }) => Math.max(latest, stats.mtimeMs), 0) || Infinity;
  const candidates = entries.filter((entry) => !GENERATED.test(inside(entry)) && !INSTALL_STAMP.test(inside(entry)));
  const later = candidates.filter(({ stats }) => stats.mtimeMs > lastInstall + 2 * SECOND);
  const files = candidates.filter((entry) => entry.stats.isFile() && !INSTALLERS_OWN.test(inside(entry)));
  const foreign = [...groupBy(files, packageOf)].flatMap(([directory, group]) => {
    if (!directory) return group.filter((file) => !inside(file).includes('/'));
    const isPackage = !/node_modules\/(@[^/]+\/)?[^/]+$/.test(directory) || group.some(isManifest);
    return isPackage ? changedSinceInstall(group) : group;
  });
  return new Set([...kept, ...later, ...foreign]);
}
