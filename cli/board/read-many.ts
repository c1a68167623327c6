import { basename, dirname } from 'node:path';
import type { Extent } from '../../lib/board/read-team.ts';
import { repositoriesIn } from '../../lib/board/repositories.ts';
import { isLinked, type Repo } from '../../lib/git/repo.ts';
import { mapLimited } from '../../lib/host/async.ts';
import { messageOf } from '../../lib/host/errors.ts';
import { groupBy } from '../../lib/host/groups.ts';
import { boardHere, type Read } from './read.ts';

const AT_ONCE = 4;

export type Outcome = { name: string; path: string } & (Read | { error: string });

function homeOf({ commonDir }: Repo): string {
  return basename(commonDir).startsWith('.') ? dirname(commonDir) : commonDir;
}

export const nameOfRepo = (repo: Repo): string => basename(homeOf(repo));

/** The board of each clone that these directories stand for, once. A clone that cannot be read hides no other. */
export function boardsIn(directories: string[], extent: Extent): Promise<Outcome[]> {
  const clones = [...groupBy(directories.flatMap(repositoriesIn), ({ commonDir }) => commonDir).values()];
  const repos = clones.map((worktrees) => worktrees.find((repo) => !isLinked(repo)) ?? worktrees[0]);
  const namesakes = groupBy(repos, nameOfRepo);
  return mapLimited(repos, AT_ONCE, async (repo) => {
    const parent = namesakes.get(nameOfRepo(repo))?.[1] ? `${basename(dirname(homeOf(repo)))}/` : '';
    const read = await boardHere(extent, repo).catch((error) => ({ error: messageOf(error) }));
    return { name: parent + nameOfRepo(repo), path: repo.root, ...read };
  });
}
