import { STATE_WORDS, stateWordOf } from '../../lib/board/attention.ts';
import { usesGate } from '../../lib/board/repositories.ts';
import { findRepo } from '../../lib/git/repo.ts';
import { groupBy } from '../../lib/host/groups.ts';
import { counted } from '../../lib/host/text.ts';
import { readLedgerState } from '../../lib/store/ledger-state.ts';
import { print } from '../output.ts';
import { boardsIn } from './read-many.ts';

/**
 * One line on this machine's own sessions and debt, or nothing. It holds counts and the board's own words alone, since
 * a shell prompt or tmux would expand what a branch's name holds. A prompt runs it everywhere, so a directory that has
 * nothing to do with the gate is no error.
 */
export async function showShort(directories: string[]): Promise<number> {
  const here = directories.length === 0 ? findRepo(process.cwd()) : undefined;
  const outcomes = await boardsIn(here && usesGate(here) ? [here.root] : directories, 'local');
  const boards = outcomes.flatMap((outcome) => ('board' in outcome ? outcome.board : []));
  const waiting = groupBy(
    boards.flatMap(({ sessions }) => sessions.filter(({ needsHuman }) => needsHuman)),
    stateWordOf,
  );
  const owing = boards.flatMap(({ markers }) => markers.filter(({ state }) => state === 'debt')).length;
  const isUnknown = outcomes.some(
    (outcome) =>
      'error' in outcome || (outcome.board.unknown.length > 0 && readLedgerState(outcome.workspace.store)?.count),
  );
  const parts = [
    ...STATE_WORDS.flatMap((word) => (waiting.has(word) ? `${waiting.get(word)?.length} ${word}` : [])),
    ...(owing > 0 ? [`debt in ${counted(owing, 'worktree')}`] : isUnknown ? ['debt unknown'] : []),
  ];
  print(parts.join(', '));
  return 0;
}
