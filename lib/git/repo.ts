import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { attempt } from '../host/errors.ts';
import { ifPresent, listNames, readText } from '../host/files.ts';
import { SECOND } from '../host/units.ts';

// Repositories are found by the layout that gitrepository-layout(5) documents, since asking git costs a process.

export interface Repo {
  /** The top of the worktree; for a bare repository, the repository itself. */
  root: string;
  gitDir: string;
  commonDir: string;
}

export interface LinkedWorktree extends Repo {
  /** Its directory under `worktrees/`. Git reuses these names. */
  name: string;
}

/** Most paths that git writes do not, and resolving one for each of a hundred worktrees would be felt in a hook. */
const NEEDS_RESOLVING = /^[^/]|\/\.{0,2}(\/|$)/;

function pathIn(file: string, prefix = ''): string | undefined {
  const text = readText(file);
  if (!text?.startsWith(prefix)) return undefined;
  const path = text.slice(prefix.length).replace(/\r?\n$/, '');
  return path && !NEEDS_RESOLVING.test(path) ? path : resolve(dirname(file), path);
}

/** The worktree whose top is exactly `root`. */
export function repoAt(root: string): Repo | undefined {
  const dotGit = `${root}/.git`;
  const entry = ifPresent(() => statSync(dotGit));
  const target = entry?.isFile() ? pathIn(dotGit, 'gitdir: ') : entry && dotGit;
  if (!target || !existsSync(`${target}/HEAD`)) return undefined;
  const gitDir = realpathSync.native(target);
  const commonDir = existsSync(`${gitDir}/commondir`) ? pathIn(`${gitDir}/commondir`) : undefined;
  return { root, gitDir, commonDir: commonDir ?? gitDir };
}

function bareAt(root: string): Repo | undefined {
  const looksBare =
    basename(root) !== '.git' && ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(root, name)));
  return looksBare ? { root, gitDir: root, commonDir: root } : undefined;
}

/** The repository that holds `directory`. A bare one counts only where no worktree encloses it, since it can be committed. */
export function findRepo(directory: string): Repo | undefined {
  let bare: Repo | undefined;
  for (let at = ifPresent(() => realpathSync.native(directory)); at; at = at === '/' ? undefined : dirname(at)) {
    const repo = repoAt(at);
    if (repo) return bare?.commonDir === repo.commonDir ? bare : repo;
    // A `.git` file that leads nowhere ends the search, as it does for git.
    if (ifPresent(() => statSync(join(at, '.git')))?.isFile()) return undefined;
    bare ??= bareAt(at);
  }
  return bare;
}

export function requireRepo(directory: string): Repo {
  const repo = findRepo(directory);
  if (!repo)
    throw new Error(`${directory} is not in a git repository. Run this in one, or make one with \`git init\`.`);
  return repo;
}

/** The main checkout, or else the repository itself. */
export function topOf(commonDir: string): Repo {
  const main = repoAt(dirname(commonDir));
  return main?.gitDir === commonDir ? main : { root: commonDir, gitDir: commonDir, commonDir };
}

export function isLinked(repo: Repo): boolean {
  return repo.gitDir !== repo.commonDir;
}

export function linkedWorktree(commonDir: string, name: string): LinkedWorktree | undefined {
  const gitDir = `${commonDir}/worktrees/${name}`;
  const dotGit = pathIn(`${gitDir}/gitdir`);
  return dotGit ? { name, root: dirname(dotGit), gitDir, commonDir } : undefined;
}

/** Every linked worktree that git has on record, visible or not. With `since`, none if none has been made since then. */
export function linkedWorktrees(commonDir: string, since = 0): LinkedWorktree[] {
  if (since && (statSync(`${commonDir}/worktrees`, { throwIfNoEntry: false })?.ctimeMs ?? 0) < since - SECOND)
    return [];
  return listNames(join(commonDir, 'worktrees')).flatMap((name) => linkedWorktree(commonDir, name) ?? []);
}

/** False for a worktree that was deleted by hand, is on an unmounted disk or lies across a container boundary. */
export function isVisible(worktree: Repo): boolean {
  try {
    return repoAt(worktree.root)?.gitDir === worktree.gitDir;
  } catch {
    return false;
  }
}

export const REPAIR = 'the clone was moved, and `git worktree repair` in it finds its worktrees again';

/** Whether a worktree is where git has it on record, and still points to where the clone was before that was moved. */
export function needsRepair(root: string): boolean {
  const gitDir = attempt(() => pathIn(`${root}/.git`, 'gitdir: '));
  return gitDir !== undefined && basename(dirname(gitDir)) === 'worktrees' && !existsSync(gitDir);
}
