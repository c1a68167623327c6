import { readBoard } from '../../lib/board/read-board.ts';
import type { Board } from '../../lib/board/types.ts';
import type { Workspace } from '../../lib/config/workspace.ts';
import { fetchLackingObjects, lacksObjects } from '../../lib/git/partial.ts';
import { ledgerTips } from '../../lib/store/team-notes.ts';
import { workspaceHere } from '../command.ts';

type Read = { workspace: Workspace; board: Board };

async function read(): Promise<Read> {
  const workspace = await workspaceHere('repair');
  return { workspace, board: await readBoard(workspace) };
}

/** The board of the current repository. In a partial clone it fetches the notes that it lacks, as `git show` would. */
export async function boardHere(): Promise<Read> {
  const first = await read();
  if (first.board.failures.length === 0) return first;
  const { store, refs } = first.workspace;
  try {
    for (const tip of ledgerTips(refs)) {
      if (await lacksObjects(store.commonDir, tip)) await fetchLackingObjects(store.commonDir, tip);
    }
  } catch {
    // The board already says which ledger could not be read.
    return first;
  }
  return read();
}
