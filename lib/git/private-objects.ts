import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listNames } from '../host/files.ts';
import { under, walk } from '../host/tree.ts';
import { HOUR } from '../host/units.ts';
import { asLines } from './history.ts';
import { readUnstagedIndex } from './index-file.ts';
import { readReflog } from './reflog.ts';
import { git, gitBytes } from './run.ts';
import { objectSizes } from './tracked.ts';

// Once a worktree's git directory is moved away, nothing shields from `git gc` the objects that only it names.

const OPTIONS = { timeout: HOUR, env: { GIT_NO_REPLACE_OBJECTS: '1' } };
const NAMES_OBJECTS = /^(?!FETCH_HEAD$)([A-Z_]+|(logs|refs|rebase-merge|rebase-apply|sequencer)\/.*)$/;

/** Reflogs, ORIG_HEAD, an autostash, the steps of a rebase or a bisect: each is text that holds object ids. */
function idsInFiles(gitDir: string): string[] {
  return [...walk(gitDir, '', ({ path }) => path !== 'modules')]
    .filter(({ path, stats }) => stats.isFile() && NAMES_OBJECTS.test(path))
    .flatMap(({ path }) => {
      const text = readFileSync(under(gitDir, path), 'latin1');
      return text.match(/\b[0-9a-f]{40,64}\b|(?<=^[a-z]+ (-[cC] )?)[0-9a-f]{4,39}(?= )/gm) ?? [];
    });
}

/** Packs into `directory` all that `names` and `flags` reach in that git directory, and `head` does not. */
export async function packObjects(
  gitDir: string,
  head: string | undefined,
  names: string[],
  directory: string,
  flags: string[] = [],
): Promise<void> {
  const own = { commonDir: gitDir };
  const others = names.filter((name) => name !== head && !/^0*$/.test(name));
  if (others.length + flags.length === 0) return;
  const tips = [...(await objectSizes(gitDir, others)).keys()];
  const objects = await gitBytes(own, ['rev-list', '--objects', '--missing=allow-promisor', ...flags, '--stdin'], {
    ...OPTIONS,
    input: asLines([...tips, ...(head ? [`^${head}`, `^${head}^{tree}`] : [])]),
  });
  if (objects.length === 0) return;
  mkdirSync(directory, { recursive: true });
  await git(own, ['pack-objects', '--quiet', join(directory, 'objects')], {
    ...OPTIONS,
    config: ['core.fsync=pack'],
    input: objects,
  });
}

/** Reftable keeps a worktree's own refs and reflog in no text file. */
async function idsInTables(gitDir: string): Promise<string[]> {
  if (!existsSync(join(gitDir, 'reftable'))) return [];
  const own = { commonDir: gitDir };
  const [refs, reflog] = await Promise.all([
    git(own, ['for-each-ref', '--format=%(objectname)', 'refs/worktree', 'refs/bisect', 'refs/rewritten']),
    readReflog(own, 'HEAD'),
  ]);
  return [...refs.split('\n'), ...reflog.map(({ commit }) => commit)];
}

/**
 * Packs into `directory` all that the worktree's index, reflog, own refs and `also` reach, and its HEAD does not. Knowing
 * that commit's `tree` can save reading the index through git.
 */
export async function packPrivateObjects(
  gitDir: string,
  { commit, tree }: { commit?: string; tree?: string },
  also: string[],
  directory: string,
): Promise<void> {
  const names = [...idsInFiles(gitDir), ...(await idsInTables(gitDir)), ...also];
  const addsNothing = tree !== undefined && readUnstagedIndex(gitDir, tree)?.recallsConflicts === false;
  await packObjects(gitDir, commit, names, directory, addsNothing ? [] : ['--single-worktree', '--indexed-objects']);
}

/** Gives the repository back the objects that `packPrivateObjects` saved. */
export async function unpackPrivateObjects(commonDir: string, directory: string): Promise<void> {
  for (const name of listNames(directory).filter((file) => file.endsWith('.pack')))
    await git({ commonDir }, ['index-pack', '--stdin'], { ...OPTIONS, input: readFileSync(join(directory, name)) });
}
