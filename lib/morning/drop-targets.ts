import { basename, join } from 'node:path';
import { isCurrent, mayBeRunning } from '../board/attention.ts';
import { NameError, rowNamed } from '../board/names.ts';
import type { Board, BoardSession, Row } from '../board/types.ts';
import type { Workspace } from '../config/workspace.ts';
import { headOf } from '../git/head.ts';
import { linkedWorktrees } from '../git/repo.ts';
import { locate } from '../store/identity.ts';
import { readRecord } from '../store/records.ts';
import type { Droppable } from '../sweep/drop.ts';

// What each NAME that is given to `drop` stands for.

export interface DropTarget {
  name: string;
  /** Why it may not be dropped. */
  refusal?: string;
  /** The worktree or branch to put in a rescue. There is none if both are gone already. */
  droppable?: Droppable;
  /** This clone's sessions that leave the board with it. */
  sessions: BoardSession[];
  /** Another clone's rows, which can only be dismissed. */
  theirs: Row[];
}

type Found = Omit<DropTarget, 'name' | 'sessions' | 'theirs'> & Partial<DropTarget>;

const worktreeIdOf = (row: Row): string => (row.kind === 'session' ? row.worktree : row.id);

/** A teammate's session takes the debt that it left with it. */
function theirTarget({ markers }: Board, row: Row): Found {
  const debt = markers.filter(
    ({ clone, id, state, session }) =>
      row.kind === 'session' && clone === row.clone && id === row.worktree && session === row.id && state === 'debt',
  );
  return { theirs: [row, ...debt] };
}

async function ownTarget({ store, refs, worktree: current }: Workspace, board: Board, row: Row): Promise<Found> {
  const { commonDir } = store;
  const { worktree } = readRecord(store, row.kind, row.id) ?? {};
  const repo = worktree ? locate(commonDir, worktree) : 'removed';
  const branch = row.branch ?? undefined;
  const own = board.sessions.filter((session) => session.own);
  const neighbours = own.filter((session) => session.worktree === worktreeIdOf(row));
  const checkedOut = typeof repo === 'string' ? branch : (await headOf(repo, refs)).branch;
  const isWorkBranch = branch !== undefined && branch !== board.base && refs.tips.has(`refs/heads/${branch}`);

  // A worktree that has since moved to another branch holds other work, and stays.
  if (repo === 'removed' || (isWorkBranch && checkedOut !== branch)) {
    const sessions = own.filter(
      (session) => session === row || (isWorkBranch ? session.branch === branch : neighbours.includes(session)),
    );
    const isDone = !isWorkBranch && sessions.length > 0 && sessions.every(({ dropped }) => dropped !== undefined);
    if (isDone) return { refusal: 'it was dropped before. `git gate restore` lists what can be brought back' };
    return { sessions, droppable: isWorkBranch ? { branch } : undefined };
  }
  if (!worktree?.name) {
    const close = row.kind === 'session' && isCurrent(row) && !mayBeRunning(row);
    const hint = close
      ? `. Once its work has landed or is discarded, \`git gate declare close --session ${row.id}\` clears its row`
      : '';
    return { refusal: `it is the main worktree${hint}`, sessions: row.kind === 'session' ? [row] : [] };
  }
  if (worktree.id === current.id) return { refusal: 'you are in its worktree. Run this from another one' };
  // Work that waits on another branch keeps its row, and a branch that was dropped by itself is restored by itself.
  const sessions = neighbours.filter(
    (session) =>
      session === row ||
      session.branch === checkedOut ||
      (!isCurrent(session) && session.dropped === undefined) ||
      mayBeRunning(session),
  );
  return { sessions, droppable: { worktree: { commonDir, gitDir: join(commonDir, 'worktrees', worktree.name) } } };
}

/** A worktree or a branch that no session has worked on. */
function unlistedTarget({ repo, refs }: Workspace, name: string): Found | undefined {
  const worktree = linkedWorktrees(repo.commonDir).find(({ root }) => root === name || basename(root) === name);
  if (refs.tips.has(`refs/heads/${name}`)) return { droppable: { branch: name } };
  return worktree && { droppable: { worktree } };
}

/** The name of a branch never stands for other work, in a worktree that happens to be called the same. */
function withoutNamesakes({ refs }: Workspace, board: Board, name: string): Board {
  if (!refs.tips.has(`refs/heads/${name}`)) return board;
  const isOnIt = ({ branch }: Row): boolean => (branch ?? name) === name;
  const { sessions, markers, retired } = board;
  return {
    ...board,
    sessions: sessions.filter(isOnIt),
    markers: markers.filter(isOnIt),
    retired: retired.filter(isOnIt),
  };
}

/** Throws a `NameError` if the name is unknown or ambiguous. */
export async function dropTarget(workspace: Workspace, board: Board, name: string): Promise<DropTarget> {
  let found: Found | undefined;
  try {
    const row = rowNamed(withoutNamesakes(workspace, board, name), name);
    found = row.own ? await ownTarget(workspace, board, row) : theirTarget(board, row);
  } catch (error) {
    found = error instanceof NameError && error.kind === 'unknown' ? unlistedTarget(workspace, name) : undefined;
    if (!found) throw error;
  }
  const target = { name, sessions: [], theirs: [], ...found };
  return target.sessions.some(mayBeRunning)
    ? { ...target, refusal: 'its session is still open. Quit the agent first' }
    : target;
}
