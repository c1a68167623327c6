import { readBoard } from '../../lib/board/read-board.ts';
import type { Extent } from '../../lib/board/read-team.ts';
import type { Board } from '../../lib/board/types.ts';
import type { Workspace } from '../../lib/config/workspace.ts';
import { fetchLackingObjects, lacksObjects } from '../../lib/git/partial.ts';
import type { Repo } from '../../lib/git/repo.ts';
import { ledgerTips } from '../../lib/store/team-notes.ts';
import { currentRepo, workspaceHere } from '../here.ts';

export type Read = { workspace: Workspace; board: Board };

async function read(extent: Extent, repo: Repo): Promise<Read> {
  const workspace = await workspaceHere('try', repo);
  return { workspace, board: await readBoard(workspace, extent) };
}

/** A repository's board. In a partial clone it fetches the notes that it lacks, as `git show` would, unless it is `local`. */
export async function boardHere(extent: Extent = 'all', repo = currentRepo()): Promise<Read> {
  const first = await read(extent, repo);
  if (first.board.failures.length === 0 || extent === 'local') return first;
  const { store, refs } = first.workspace;
  try {
    for (const tip of ledgerTips(refs)) {
      if (await lacksObjects(store.commonDir, tip)) await fetchLackingObjects(store.commonDir, tip);
    }
  } catch {
    // The board already says which ledger could not be read.
    return first;
  }
  return read(extent, repo);
}
