import { HOUR } from '../../host/units.ts';
import type { Check } from '../check.ts';
import { olderThan, staleLocks } from '../stale-locks.ts';
import { expandHome, isMachinePath } from './configured-path.ts';

export const lock: Check = {
  machineWide: (settings) => isMachinePath(settings.lock),
  async run({ repo }, { lock: pattern = '', max = 0, maxAge = 48 * HOUR, timeout }) {
    const { glob } = await import('tinyglobby');
    const paths = await glob(expandHome(pattern), {
      cwd: repo.root,
      absolute: true,
      dot: true,
      // Some locks are directories.
      onlyFiles: false,
      expandDirectories: false,
      followSymbolicLinks: false,
      signal: AbortSignal.timeout(timeout),
    });
    return staleLocks(
      olderThan(paths, maxAge),
      'lock',
      { max, maxAge },
      'Remove each once you are sure that its job is over.',
    );
  },
};
