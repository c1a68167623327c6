import { realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { ifPresent } from '../host/files.ts';
import { findRepo, linkedWorktree, type Repo } from './repo.ts';

const real = (path: string): string | undefined => ifPresent(() => realpathSync.native(path));

/**
 * The repository that git was told to use with `--git-dir` or `--work-tree`, which it passes on in the environment.
 * Nothing if it was told of none. Throws if the two are not a repository and one of its own worktrees.
 */
export function namedRepo(): Repo | undefined {
  const { GIT_DIR, GIT_WORK_TREE } = process.env;
  if (!GIT_DIR && !GIT_WORK_TREE) return undefined;
  const here = findRepo('.');
  const named = GIT_DIR ? real(GIT_DIR) : here?.gitDir;
  // `--git-dir` may also name the `.git` file of a linked worktree.
  const gitDir = named && basename(named) === '.git' ? findRepo(dirname(named))?.gitDir : named;
  const candidates = GIT_WORK_TREE ? [findRepo(GIT_WORK_TREE)] : [here, ...(gitDir ? ownersOf(gitDir) : [])];
  const repo = candidates.find((candidate) => candidate && candidate.gitDir === gitDir);
  if (repo) return repo;
  const options = [GIT_DIR && `--git-dir=${GIT_DIR}`, GIT_WORK_TREE && `--work-tree=${GIT_WORK_TREE}`];
  throw new Error(
    `git was given ${options.filter(Boolean).join(' ')}, which is not a repository with its own worktree. Name the worktree alone, as in \`git -C DIRECTORY gate status\`.`,
  );
}

/** The worktrees and bare repositories that a git directory may belong to. */
function ownersOf(gitDir: string): (Repo | undefined)[] {
  const linked = linkedWorktree(dirname(dirname(gitDir)), basename(gitDir));
  return [linked && findRepo(linked.root), findRepo(gitDir)];
}
