import { join } from 'node:path';
import { mapLimited } from '../host/async.ts';
import { listNames } from '../host/files.ts';
import { readable, statOf } from '../host/tree.ts';
import { type BlindSpots, readBlindSpots, withAllWatched } from './blind-spots.ts';
import { type Repo, repoAt } from './repo.ts';
import { type GitOptions, git, gitFailure, resolveName, tryGit } from './run.ts';

export interface Change {
  /** Relative to the top of the worktree. A nested repository ends in `/`. */
  path: string;
  untracked: boolean;
  deleted: boolean;
  /** What HEAD has there. */
  committed?: string;
  /** For a submodule: whether git lists it for its commit, and the changes in it. */
  hasMoved?: boolean;
  inside?: Change[];
}

export interface Status {
  changes: Change[];
  stashes: number;
}

/** How many fields precede the path in each kind of porcelain v2 entry. */
const FIELDS_BEFORE_PATH: Record<string, number> = { '?': 1, '1': 8, u: 10 };

/** Each overrides a setting that would hide or merge entries. The work inside submodules is read separately. */
const FLAGS = ['--untracked-files=all', '--ignore-submodules=dirty', '--no-renames', '--no-branch'];
/** The same for the settings under which git goes by a modification time alone. */
const SETTINGS = ['core.trustctime=true', 'core.checkStat=default', 'core.untrackedCache=false'];

// Git exits 0 after either of these, and lists nothing for the path.
const CLOSED_DIRECTORY = /^warning: could not open directory '(.*?)\/?': [^'\n]*$/gms;
const UNREADABLE_FILE = /^(?!warning: |hint: ).*: (Permission denied|Input\/output error|File name too long)$/m;

const SUBMODULES_AT_ONCE = 4;
/** In bytes. From here on git takes so long that the gate does better to work beside it. */
const LARGE_INDEX = 1024 * 1024;

type Patience = Pick<GitOptions, 'timeout' | 'blocking'>;

async function gitStatus(repo: Repo, patience: Patience, index?: string): Promise<Status> {
  const args = ['status', '--porcelain=v2', '-z', '--show-stash', ...FLAGS];
  // GIT_WORK_TREE overrides `core.worktree` and `core.bare`.
  const env = { GIT_WORK_TREE: repo.root, GIT_INDEX_FILE: index };
  const result = await tryGit(repo, args, { ...patience, env, config: SETTINGS });
  if (result.code !== 0) throw gitFailure(args, result);
  const unreadable = UNREADABLE_FILE.exec(result.stderr);
  if (unreadable) throw new Error(`git cannot read ${unreadable[0]}`);

  const status: Status = { changes: [], stashes: 0 };
  for (const entry of result.stdout.toString().split('\0')) {
    const fields = entry.split(' ');
    const [kind = '', label = '', value] = fields;
    const skip = FIELDS_BEFORE_PATH[kind];
    if (skip) {
      const untracked = kind === '?';
      status.changes.push({
        path: fields.slice(skip).join(' '),
        untracked,
        deleted: !untracked && label.includes('D'),
        committed: kind === '1' ? fields[6] : undefined,
        hasMoved: !untracked && value?.startsWith('S'),
      });
    } else if (label === 'stash') status.stashes = Number(value);
  }
  for (const [, path = ''] of result.stderr.matchAll(CLOSED_DIRECTORY))
    status.changes.push({ path, untracked: true, deleted: false });
  return status;
}

async function dirtySubmodules(repo: Repo, { submodules }: BlindSpots, patience: Patience): Promise<Change[]> {
  const dirty = await mapLimited(submodules.map(readable), SUBMODULES_AT_ONCE, async (path) => {
    const root = join(repo.root, path);
    const submodule = repoAt(root);
    const inside = submodule && (await readStatus(submodule, patience)).changes;
    // Git never looks at the files in a submodule that is not checked out.
    return (inside ?? listNames(root)).length > 0 ? [{ path, untracked: false, deleted: false, inside }] : [];
  });
  return dirty.flat();
}

/** All uncommitted work, including what git was told to overlook. Throws if a tracked file cannot be examined. */
export async function readStatus(repo: Repo, patience: Patience = {}): Promise<Status> {
  const blocking = patience.blocking && (statOf(repo.gitDir, 'index')?.size ?? 0) < LARGE_INDEX;
  const [seen, spots] = await Promise.all([
    gitStatus(repo, { ...patience, blocking }),
    readBlindSpots(repo, patience.timeout),
  ]);
  const status =
    spots.unwatched.length > 0
      ? await withAllWatched(repo, spots.unwatched, (index) => gitStatus(repo, patience, index))
      : seen;
  for (const dirty of await dirtySubmodules(repo, spots, patience)) {
    const listed = status.changes.find(({ path }) => path === dirty.path);
    if (listed) listed.inside = dirty.inside;
    else status.changes.push(dirty);
  }
  return status;
}

/** The paths at which HEAD differs from `commit`, or from an empty repository. */
export async function pathsChangedSince(repo: Repo, commit: string | undefined): Promise<Set<string>> {
  if (!commit && !(await resolveName(repo, 'HEAD'))) return new Set();
  const flags = ['-r', '-z', '--name-only'];
  const args = commit ? ['diff-tree', ...flags, '--no-renames', commit, 'HEAD', '--'] : ['ls-tree', ...flags, 'HEAD'];
  return new Set((await git(repo, args)).split('\0'));
}
