import type { Flaw } from '../ledger/records.ts';
import type { Declaration } from '../store/schemas.ts';

// Written for a model that has lost its context: each text is enough to act on.

/** Opens every block, so that a reason which comes back as a prompt is known for what it is. */
export const BLOCK_PREFIX = 'git gate blocked this stop';

/** What a session is told once. */
export const SESSION_TOPICS = {
  teaching: (id: string): string => `teaching ${id}`,
  longNote: (id: string): string => `long-note ${id}`,
};

/** The board cuts a note here. */
export const SHOWN_NOTE_LENGTH = 120;
export const LONG_NOTE_NOTICE = `The note is stored whole. The board shows its first ${SHOWN_NOTE_LENGTH} characters, so put the point first.`;

export const CHOICES = [
  '  merge            ready for review: clean tree, 1 or more commits ahead of the base, not landed',
  '  done             committed, no merge proposed: clean tree, 1 or more commits of yours',
  '  close            landed, or nothing to land: clean tree, nothing unlanded',
  '  ask -m "NOTE"    a human must answer or act; the note says what you need',
  '  park -m "NOTE"   a running job will wake you: a background task of yours, or add --pid N',
].join('\n');

export const DECLARE_LAST = 'Declare last, then stop: any later tool call withdraws the declaration.';

const FIXES: Record<Flaw, string> = {
  dirty:
    'Commit what is yours and declare again. If you cannot commit, or the files are not yours, declare ask and say so.',
  operation: 'Finish it and declare again, or declare ask.',
  'not-ahead': 'Commit your work and declare again, or declare close if there is nothing to land.',
  landed: 'Declare close.',
  unlanded: 'Declare merge or done instead, or ask if the work should be dropped.',
  'no-waker': 'Start the job as a background task or pass its --pid, or else declare ask.',
  moved: 'Declare again.',
  unknown: 'Mend the cause and declare again, or declare ask.',
};

export function falseClaimText({ proposal, flaw = 'unknown', reason }: Declaration): string {
  return `${proposal} does not hold: ${reason}. ${FIXES[flaw]}`;
}

/** `claim` is the one that the commit gate refused; without it the stop was undeclared. */
export function blockText(command: string, claim: Declaration | undefined, teach: boolean): string {
  const why = `${BLOCK_PREFIX}, once: ${claim ? falseClaimText(claim) : 'the session has not declared where its work stands.'}`;
  if (!teach) {
    return `${why} Run \`${command} merge|done|close|ask|park\` with the one that is true (ask and park need -m "NOTE"). Declare last, then stop. See \`git gate help declare\`.`;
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

export function declaredText({ proposal, commit, ahead, behind }: Declaration): string {
  const distance = commit ? ` at ${commit.slice(0, 10)}, ${ahead} ahead and ${behind} behind` : '';
  return `Declared ${proposal}${distance}. Now give your final answer in full and stop: another tool call withdraws it.`;
}
