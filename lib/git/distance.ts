import { splitTips } from './base.ts';
import { readLoose } from './loose-objects.ts';
import type { Repo } from './repo.ts';
import { git } from './run.ts';

/** Commits that a commit has and no copy of the base has, and the other way round. */
export interface Distance {
  ahead: number;
  behind: number;
}

/** Past this many commits, git counts more quickly. */
const SHORT_BRANCH = 12;

/** The usual branch is a few new commits in a row on the tip of the base's only copy. Nothing for any other. */
export function distanceOnTop(commonDir: string, commit: string, copies: string[]): Distance | undefined {
  let at = copies.length === 1 ? commit : undefined;
  for (let ahead = 0; at && ahead <= SHORT_BRANCH; ahead++) {
    if (at === copies[0]) return { ahead, behind: 0 };
    at = /^tree \w+\nparent (\w+)\nauthor /.exec(readLoose(commonDir, at) ?? '')?.[1];
  }
  return undefined;
}

/** What `rev-list` takes to put the commits ahead on the left, and those behind on the right. */
export function bothSides(commit: string, copies: string[]): string[] {
  // Each range hides what the commit shares with one copy.
  return ['--left-right', ...copies.map((tip) => `${commit}...${tip}`), '--'];
}

export async function distance(where: Pick<Repo, 'commonDir'>, commit: string, tips: string[]): Promise<Distance> {
  const { onBase } = splitTips(tips);
  const onTop = distanceOnTop(where.commonDir, commit, onBase);
  if (onTop) return onTop;
  const counts = await git(where, ['rev-list', '--count', ...bothSides(commit, onBase)], { blocking: true });
  const [ahead = 0, behind = 0] = counts.split('\t').map(Number);
  return { ahead, behind };
}
