import { cliCommand } from '../host/self.ts';
import { shellWord } from '../host/text.ts';
import type { Declaration, Session } from '../store/schemas.ts';
import type { Flaw } from './judge-declaration.ts';

// Written for a model that has lost its context: each text is enough to act on.

/** Opens every block, so that a reason which comes back as a prompt is known for what it is. */
export const BLOCK_PREFIX = 'git gate blocked this stop';

/** The board cuts a note here. */
export const SHOWN_NOTE_LENGTH = 120;
const LONG_NOTE_NOTICE = `The note is stored whole, and the board shows its first ${SHOWN_NOTE_LENGTH} characters.`;

export const CHOICES = [
  '  merge            ready for review: clean tree, a commit of yours, no conflict with the base, and gate.verify passes',
  '  done             committed, no merge proposed: clean tree, 1 or more commits of yours',
  '  close            landed, or nothing to land: clean tree, nothing unlanded',
  '  ask -m "NOTE"    a human must answer or act; the note says what you need',
  '  park -m "NOTE"   a running job will wake you: a background task of yours, or add --pid N',
].join('\n');

export const DECLARE_LAST = 'Declare last, then stop: any later tool call withdraws the declaration.';

const FIXES: Record<Flaw, string> = {
  dirty:
    'Commit what is yours and declare again. If you cannot commit, were told not to, or the files are not yours, declare ask and say so.',
  operation: 'If you began it, finish it and declare again. Otherwise declare ask.',
  'not-ahead': 'Commit your work and declare again, or declare close if there is nothing to land.',
  landed: 'Declare close.',
  unlanded: 'Declare merge or done instead, or ask if the work should be dropped.',
  'no-waker': 'Start the job as a background task or pass its --pid, or else declare ask.',
  moved: 'Declare again.',
  conflict: 'Merge the base into this branch, resolve the conflicts, commit and declare again, or declare ask.',
  unpushed: 'If you were told to push, push it and declare again. Otherwise declare ask and say so.',
  unverified:
    'Mend the cause in your own work, commit and declare merge again. If you cannot, declare ask and say why.',
  unknown: 'Mend the cause and declare again, or declare ask.',
};

const declareCommand = (id: string): string => `${cliCommand()} declare --session ${id}`;

/** The one line that a governed session gets at its start, so that a careful model is never blocked. */
export function howToDeclare(id: string): string {
  return `git gate: make the last command of each turn \`${declareCommand(id)} CHOICE\`, where CHOICE is merge (committed and ready for review), done (committed), close (nothing to land) or ask (you need a person, or leave work uncommitted). Add -m "NOTE" with your question or a one-line summary.`;
}

/** `finished` is whether the session's agent is gone, so that a person is reading. */
export function refusalText({ proposal, flaw = 'unknown', reason }: Declaration, finished = false): string {
  return `${proposal} does not hold: ${reason}. ${finished ? 'Nothing was changed.' : FIXES[flaw]}`;
}

/** `refused` is the declaration that does not hold. An agent that has `wandered` out of the repository is led back. */
export function blockText(
  { id, worktree }: Session,
  { refused, teach }: { refused?: Declaration; teach: boolean },
  wandered: boolean,
): string {
  const command = `${declareCommand(id)}${wandered ? ` -C ${shellWord(worktree.root)}` : ''}`;
  const why = `${BLOCK_PREFIX}, once: ${refused ? refusalText(refused) : 'the session has not declared where its work stands.'}`;
  if (!teach) {
    return `${why} Run \`${command} CHOICE\` with the one of merge, done, close, ask and park that is true (ask and park need -m "NOTE"). Declare last, then stop. See \`git gate help declare\`.`;
  }
  return [
    why,
    'Run this command, followed by the one choice that is true:',
    '',
    command,
    '',
    CHOICES,
    '',
    DECLARE_LAST,
  ].join('\n');
}

export function declaredText(
  { proposal, commit, ahead, behind, verified, note = '' }: Declaration,
  finished: boolean,
): string {
  const distance = commit
    ? ` at ${commit.slice(0, 10)}, ${ahead} ahead and ${behind} behind${verified ? ', verified' : ''}`
    : '';
  const next = finished ? '' : ' Now give your final answer in full and stop: another tool call withdraws it.';
  return `Declared ${proposal}${distance}.${next}${[...note].length > SHOWN_NOTE_LENGTH ? `\n${LONG_NOTE_NOTICE}` : ''}`;
}
