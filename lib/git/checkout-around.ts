import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { statOf } from '../host/tree.ts';
import { type Repo, topOf } from './repo.ts';
import { gitBytes } from './run.ts';

/** For a repository that says it is bare: the directory around it, if files of its index are checked out there. */
export async function checkoutAround({ commonDir }: Repo): Promise<string | undefined> {
  const top = topOf(commonDir);
  if (top.root === commonDir || !existsSync(join(commonDir, 'index'))) return undefined;
  const listing = await gitBytes(top, ['ls-files', '-z'], { env: { GIT_WORK_TREE: top.root } });
  const paths = listing.toString('latin1').split('\0');
  return paths.some((path) => path && statOf(top.root, path)) ? top.root : undefined;
}
