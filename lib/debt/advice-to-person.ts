import { INCIDENT_LEAD } from '../checks/suite.ts';
import type { StampedFinding } from '../store/schemas.ts';

// A finding's remedy is worded for an agent, which must ask before it touches these. A person need ask nobody.

const ADVICE = new Map([
  ['uncommitted', 'Commit or discard that work.'],
  ['processes', '`git gate clean` shows what it would end, and asks first.'],
  ['containers', '`git gate clean` shows what it would stop, and asks first.'],
  ['stashes', '`git stash list` shows them, to apply or drop.'],
  ['branches', 'Merge or push that work, or put it away with `git gate drop BRANCH`.'],
  ['disk', 'Delete what you do not need.'],
]);

/** `marker` is the id of the marker that has the finding, if that is another worktree's. */
export function adviceToPerson(
  { check, unknown, remedy }: Pick<StampedFinding, 'check' | 'unknown' | 'remedy'>,
  marker?: string,
): string {
  const advice = unknown ? undefined : ADVICE.get(check);
  if (!advice) return remedy;
  const incident = remedy.includes(INCIDENT_LEAD) ? remedy.slice(remedy.indexOf(INCIDENT_LEAD)) : '';
  return `${advice} To leave it for now: \`git gate ack ${check}${marker ? ` --marker ${marker}` : ''} -m WHY\`.${incident}`;
}
