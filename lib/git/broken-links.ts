import { counted, shellWord } from '../host/text.ts';
import { REMOTE_BRANCHES, type Refs } from './refs.ts';
import { needsRepair } from './repo.ts';

export interface BrokenLink {
  finding: string;
  fix: string;
}

/** What git leaves pointing nowhere after a rename, and so hides work or its landing from the gate. */
export function brokenLinks(worktrees: string[], { tips }: Refs, remote: string): BrokenLink[] {
  const lost = [...new Set(worktrees)].filter(needsRepair).length;
  return [
    lost > 0 && {
      finding: `${counted(lost, 'worktree has', 'worktrees have')} lost this clone since it was moved`,
      fix: 'Run `git worktree repair`.',
    },
    tips.isDangling(`${REMOTE_BRANCHES}${remote}/HEAD`) && {
      finding: "The remote's default branch was renamed, so merged work may show as waiting",
      fix: `Run \`git remote set-head ${shellWord(remote)} --auto\`.`,
    },
  ].filter((link) => link !== false);
}
