import { type Refs, remoteTip } from '../git/refs.ts';
import { quoted, shellWord } from '../host/text.ts';
import { lastHeard } from './sections.ts';
import type { Board, BoardSession, Row } from './types.ts';

// What `status --strict` judges, for the whole repository or for one branch.

/** Not knowing never passes. */
export function passesStrict({ markers, unknown }: Board): boolean {
  return unknown.length === 0 && markers.every(({ state }) => state === 'ok');
}

/** The latest `merge` or `done` of these sessions, unless it has been settled. An earlier one is no longer the claim. */
function standingClaim(sessions: BoardSession[]): BoardSession | undefined {
  const claims = sessions.filter(({ proposal }) => proposal === 'merge' || proposal === 'done');
  return claims.filter(({ settled }) => !settled).sort((a, b) => lastHeard(b) - lastHeard(a))[0];
}

/** The claim on a board of one branch, if it does not hold. */
export function falseClaim({ sessions }: Board): BoardSession | undefined {
  const claim = standingClaim(sessions);
  const holds = claim?.proposal === 'merge' ? claim.ready : !claim?.flaw;
  return holds ? undefined : claim;
}

/** The board with one branch's sessions and debt alone. What may hide debt stays, since it could be any branch's. */
export function boardOfBranch(board: Board, branch: string, refs: Refs, remote: string): Board {
  const isOn = (row: Row): boolean => row.branch === branch;
  const [sessions, markers] = [board.sessions.filter(isOn), board.markers.filter(isOn)];
  const stamps = new Set(markers.flatMap(({ findings }) => findings.map(({ stamp }) => stamp)));
  const clones = new Set([...sessions, ...markers].map(({ clone }) => clone));
  const claim = standingClaim(sessions);
  const fetch = `git fetch ${shellWord(remote)} ${shellWord(`+refs/heads/${branch}:refs/remotes/${remote}/${branch}`)}`;
  const unfetched = `${quoted(branch, 256)} is said to be ready, and this clone lacks the branch to check that. Run \`${fetch}\`.`;
  const isUncheckable = claim?.ready && !claim.own && !remoteTip(refs, remote, branch);
  return {
    ...board,
    sessions,
    markers,
    retired: board.retired.filter(isOn),
    acks: board.acks.filter(({ id }) => stamps.has(id)),
    clones: board.clones.filter(({ id }) => clones.has(id)),
    unknown: [...board.unknown, ...(isUncheckable ? [unfetched] : [])],
  };
}
