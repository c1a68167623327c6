import { failedVerify, isCurrent, mayBeRunning, stateWordOf } from '../../lib/board/attention.ts';
import { debtOf } from '../../lib/board/marker.ts';
import type { Names } from '../../lib/board/names.ts';
import type { Board, BoardMarker, BoardSession, Row } from '../../lib/board/types.ts';
import { groupBy } from '../../lib/host/groups.ts';
import { plain, shellWord } from '../../lib/host/text.ts';

// What to run next about a row. A command is offered only where it would work as printed.

export interface Step {
  purpose: string;
  command: string;
}

/** The top of the worktree that the board was read from, and whether the reader's shell is in it. */
export interface Origin {
  root: string;
  isHere: boolean;
}

export interface Advisor {
  look(row: Row): Step;
  /** The likeliest first. */
  stepsFor(row: Row): Step[];
}

const word = (text: string): string => shellWord(plain(text, 4096));

const step = (purpose: string, command: string): Step => ({ purpose, command });

const possible = (...steps: (Step | false | undefined)[]): Step[] => steps.flatMap((one) => one || []);

export function advisorFor(board: Board, { nameOf, shortId }: Names, origin: Origin): Advisor {
  const gitIn = (path: string): string => (origin.isHere && path === origin.root ? 'git' : `git -C ${word(path)}`);
  const gate = `${gitIn(origin.root)} gate`;
  const currentIn = groupBy(
    board.sessions.filter((session) => session.own && isCurrent(session)),
    ({ worktree }) => worktree,
  );
  const dismissal = (row: Row): Step => step('To clear it for all', `${gate} drop ${nameOf(row)}`);

  /** Its worktree has gone on to another branch, so `drop` takes the branch alone. */
  const isLeftBehind = ({ branch, checkedOut, measured, ahead }: BoardSession): boolean =>
    Boolean(measured && ahead) && branch !== board.base && checkedOut !== undefined && checkedOut !== branch;

  /** `drop` refuses the main worktree. There, `close` holds if the tree is clean and nothing has to land. */
  function mayClose({ needsHuman, linked, worktree, branch, checkedOut, ahead }: BoardSession): boolean {
    const isClean = board.markers.some(({ own, id, findings }) => own && id === worktree && findings.length === 0);
    const hasLanded = checkedOut === board.base || (checkedOut === branch && ahead === 0);
    return needsHuman && !linked && isClean && checkedOut !== undefined && hasLanded;
  }

  function localSessionSteps(session: BoardSession): Step[] {
    const { branch, basePath, linked, removed, resumable, settled } = session;
    const state = stateWordOf(session);
    const merge =
      ['ready', 'done', 'unlanded'].includes(state) &&
      !failedVerify(session) &&
      branch !== undefined &&
      basePath !== undefined &&
      step('To land it', `${gitIn(basePath)} merge ${word(session.mergeRef ?? branch)}`);
    const neighbours = (currentIn.get(session.worktree) ?? []).filter((other) => other !== session);
    if (settled === 'dropped') return [];
    if (mayBeRunning(session) || neighbours.some(mayBeRunning)) return possible(merge);

    const current = isCurrent(session);
    const resume = `${gate} resume ${nameOf(session)}`;
    const reopen =
      state === 'asking'
        ? step('To answer it', `${resume} -m ANSWER`)
        : state === 'lapsed' && session.conflicts
          ? step('To resolve it', `${resume} -m ${word(`Merge ${board.base} and resolve the conflicts.`)}`)
          : step('To continue it', resume);
    return possible(
      merge,
      current && resumable && !removed && reopen,
      (linked || isLeftBehind(session)) &&
        (current || neighbours.length === 0) &&
        step(removed && !current ? 'To clear its row' : 'To put it away', `${gate} drop ${nameOf(session)}`),
      !isLeftBehind(session) &&
        mayClose(session) &&
        step('To put it away', `${gate} declare close --session ${session.id}`),
    );
  }

  function markerSteps(marker: BoardMarker): Step[] {
    const { own, path, removed, id } = marker;
    const debt = debtOf(marker);
    if (debt.length === 0) return [];
    if (own && removed) return [step('To clear it', `${gate} end`)];
    // A check's name from another clone's note could be anything, a flag too.
    const checks = debt
      .map(({ check }) => check)
      .filter((check) => /^[\p{Ll}\p{N}][\p{Ll}\p{N}_. -]{0,63}$/u.test(check));
    return possible(
      path !== undefined && step('To check again', `${gitIn(path)} gate end`),
      ...checks
        .slice(0, 5)
        .map((check) => step('To accept it', `${gate} ack ${word(check)} --marker ${shortId(id)} -m WHY`)),
      !own && dismissal(marker),
    );
  }

  return {
    look: (row) => step('To see more', `${gate} show ${nameOf(row)}`),
    stepsFor(row) {
      if (row.kind === 'marker') return markerSteps(row);
      return row.own ? localSessionSteps(row) : possible(isCurrent(row) && dismissal(row));
    },
  };
}
