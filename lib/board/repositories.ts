import { existsSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { findRepo, type Repo, repoAt } from '../git/repo.ts';
import { ifPresent, listNames } from '../host/files.ts';
import { plain } from '../host/text.ts';
import { privateDir } from '../store/layout.ts';

/** Whether the gate has ever run in this repository. */
export const usesGate = ({ commonDir }: Repo): boolean => existsSync(privateDir(commonDir));

/** The repository whose top is exactly `path`, bare or not. A directory that cannot be read holds none. */
function repositoryAt(path: string): Repo | undefined {
  try {
    const real = realpathSync.native(path);
    const repo = repoAt(real) ?? findRepo(real);
    return repo?.root === real ? repo : undefined;
  } catch {
    return undefined;
  }
}

/**
 * What a directory on the command line stands for: the repository that it is, else those directly inside it that use
 * the gate, else the one that it lies in. Other repositories in a folder are left untouched.
 */
export function repositoriesIn(directory: string): Repo[] {
  const shown = plain(directory, 1000);
  if (!ifPresent(() => statSync(directory))?.isDirectory()) throw new Error(`${shown} is not a directory.`);
  const itself = repositoryAt(directory);
  if (itself) return [itself];
  const inside = listNames(directory)
    .sort()
    .flatMap((name) => repositoryAt(join(directory, name)) ?? [])
    .filter(usesGate);
  const found = inside.length > 0 ? inside : [findRepo(directory) ?? []].flat();
  if (found.length === 0)
    throw new Error(`${shown} is not in a git repository, and no repository directly inside it uses git gate.`);
  return found;
}
