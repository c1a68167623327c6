import { readdir } from 'node:fs';
import { isMissing } from '../../host/errors.ts';
import { HOUR } from '../../host/units.ts';
import type { Check } from '../check.ts';
import { olderThan, staleLocks } from '../stale-locks.ts';
import { expandHome, isMachinePath } from './configured-path.ts';

/** What a byte that is not UTF-8 becomes in a name, after which the name leads to no file. */
const MANGLED = '\ufffd';

/** The glob passes over a directory that it cannot read, and might so miss a lock. This lists them in `unread`. */
function readdirNoting(unread: string[]): typeof readdir {
  const noting = (path: string, options: { withFileTypes: true }, done: (...result: unknown[]) => void): void =>
    readdir(path, options, (error, entries) => {
      if (error && (!isMissing(error) || path.includes(MANGLED))) unread.push(path);
      done(error, entries);
    });
  return noting as typeof readdir;
}

export const lock: Check = {
  machineWide: (settings) => isMachinePath(settings.lock),
  async run(context, { lock: pattern = '', max = 0, maxAge = 48 * HOUR, timeout }) {
    const { glob } = await import('tinyglobby');
    const unread: string[] = [];
    const paths = await glob(expandHome(pattern), {
      cwd: context.repo.root,
      absolute: true,
      dot: true,
      // Some locks are directories.
      onlyFiles: false,
      expandDirectories: false,
      followSymbolicLinks: false,
      signal: AbortSignal.timeout(timeout),
      fs: { readdir: readdirNoting(unread) },
    });
    unread.push(...paths.filter((path) => path.includes(MANGLED)));
    const outcome = staleLocks(
      olderThan(paths, maxAge, context),
      'lock',
      { max, maxAge },
      'Remove each once you are sure that its job is over.',
    );
    if (!outcome.finding && unread.length > 0) throw new Error(`unreadable, or not named in UTF-8: ${unread[0]}`);
    return outcome;
  },
};
