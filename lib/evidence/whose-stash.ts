import { readReflog } from '../git/reflog.ts';
import type { Refs } from '../git/refs.ts';
import { once } from '../host/async.ts';
import { SECOND } from '../host/units.ts';
import { type HeadHistory, headHistories, leftIn, objectFile, spanOf, whoseMove } from './ref-moves.ts';
import type { Owner, Timeline } from './timeline.ts';

export interface Stash {
  /** As `git stash list` prints it. */
  name: string;
  commit: string;
  /** Absent for a person's. */
  owner?: Owner;
}

/** What a stash's message has in place of a branch. */
const DETACHED = '(no branch)';

/** Whether the worktree had this branch at some moment of the second that begins at `time`. */
function wasOn({ branch, moves }: HeadHistory, wanted: string, time: number): boolean {
  const switches = moves.filter((move) => move.at >= time && leftIn(move));
  const next = switches.findLast(({ at }) => at >= time + SECOND);
  const had = [...switches.filter(({ at }) => at < time + SECOND).map(leftIn), next ? leftIn(next) : branch];
  return had.some((name) => (name === undefined || /^[\da-f]{40,}$/.test(name) ? DETACHED : name) === wanted);
}

/** Every stash of the clone. It is a session's if that was working in the worktree which had the stash's branch. */
export async function ownedStashes(commonDir: string, refs: Refs, timeline: Timeline): Promise<Stash[]> {
  const histories = once(() => headHistories(commonDir, refs));
  const entries = await readReflog({ commonDir }, 'refs/stash');
  return Promise.all(
    entries.map(async (entry, index) => {
      const name = `stash@{${index}}: ${entry.message}`;
      const { commit } = entry;
      const span = spanOf(entry, objectFile(commonDir, commit));
      if (!timeline.whoseWithin(...span)) return { name, commit };
      const [, branch = ''] = /^(?:WIP on|On) ([^:]+):/.exec(entry.message) ?? [];
      const places = (await histories()).filter((history) => wasOn(history, branch, entry.at)).map(({ repo }) => repo);
      return { name, commit, owner: whoseMove(timeline, span, places) };
    }),
  );
}
