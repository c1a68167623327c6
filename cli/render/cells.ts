import { basename } from 'node:path';
import { failedVerify, mayBeRunning, type StateWord, stateWordOf } from '../../lib/board/attention.ts';
import type { BoardMarker, BoardSession, Settled } from '../../lib/board/types.ts';
import { findingPhrases } from '../../lib/debt/messages.ts';
import { plain, quoted } from '../../lib/host/text.ts';
import { formatAge, formatDuration } from '../../lib/host/units.ts';
import type { Kind } from '../../lib/ledger/records.ts';
import { SHOWN_NOTE_LENGTH } from '../../lib/session/messages.ts';

// The wording that the terminal and the page share. Whatever comes from a record is made plain here.

export type Tone = 'bad' | 'warn' | 'good' | 'info' | 'quiet';

export interface Cell {
  text: string;
  tone?: Tone;
}

const TONES: Record<StateWord, Tone> = {
  asking: 'warn',
  died: 'bad',
  error: 'bad',
  lapsed: 'bad',
  ready: 'good',
  done: 'good',
  unlanded: 'warn',
  active: 'info',
  parked: 'info',
  idle: 'quiet',
  landed: 'quiet',
  closed: 'quiet',
};

const SETTLED: Record<Settled, string> = {
  superseded: 'a later session took over',
  landed: 'the work has landed',
  removed: 'its worktree or branch is gone',
  vanished: 'its clone has been silent for 30 days',
  dropped: 'dropped',
};

export const quiet = (text: string): Cell => ({ text, tone: 'quiet' });

export function joined(parts: (string | false | undefined)[], separator = '; '): string {
  return parts.filter(Boolean).join(separator);
}

/** In quotes and cut short. The quotes inside are escaped, so it cannot end early and go on as our own words. */
export function said(text: string): string {
  return quoted(text.replace(/\s+/g, ' ').trim(), SHOWN_NOTE_LENGTH).replaceAll('\\u003c', '<');
}

/** A marker is, to its reader, what is known of a worktree. */
export const kindText = (kind: Kind): string => (kind === 'marker' ? 'worktree' : kind);

export function ageCell(time: number): Cell {
  return quiet(formatDuration(Date.now() - time));
}

export function stateCell(session: BoardSession): Cell {
  const word = stateWordOf(session);
  return { text: word, tone: session.settled ? 'quiet' : TONES[word] };
}

export function branchCell({ branch, head, own, here, path }: BoardSession | BoardMarker): Cell {
  const mark = here ? '* ' : '';
  if (branch) return { text: mark + plain(branch, 80) };
  // Another clone names a branch only once the remote has it.
  const kind = own ? `${plain(basename(path ?? ''), 40)}, ${head ? 'detached' : 'no commits'}` : 'unpushed';
  return quiet(`${mark}(${kind})`);
}

export function ownerOf({ own, by, label }: { own?: boolean; by?: string; label?: string }): string {
  if (own) return 'you';
  const name = plain(by ?? '', 40).trim() || 'unknown';
  return joined([name.toLowerCase() === 'you' ? `"${name}"` : name, label && `(${plain(label, 40)})`], ' ');
}

export function agentCell({ agent }: { agent?: string }): Cell {
  return { text: plain(agent ?? '', 20) };
}

export function distanceCell(session: BoardSession): Cell {
  const { ahead, behind, measured } = session;
  if (ahead === undefined || stateWordOf(session) === 'landed') return quiet('');
  return { text: `+${ahead} -${behind ?? 0}`, tone: measured ? undefined : 'quiet' };
}

/** Another clone's note has the exit code or the signal, and never the cause in words. */
function failureText({ failure, exitCode, signal }: BoardSession): string {
  if (failure) return plain(failure.cause, 200);
  if (signal) return `ended by ${plain(signal, 20)}`;
  return exitCode === undefined ? 'its last turn failed' : `exited with code ${exitCode}`;
}

/** Why its declaration does not hold, or why the gate made one in its place. */
function declarationText({ state, proposal, automatic, reason, own }: BoardSession): string | undefined {
  const why = reason && plain(reason, 300);
  if (state === 'active' && why) return `declared ${proposal}, but ${why}`;
  // This clone's reasons tell the whole story. A note has only the flaw.
  if (!automatic || (own && why)) return why;
  return why ? `stopped, but ${why}` : 'stopped without declaring';
}

/** Why the session is where it is, in the board's words. */
export function whyText(session: BoardSession): string {
  const { state, proposal, settled, own, liveness, verified, at } = session;
  const word = stateWordOf(session);
  if (word === 'unlanded') return 'its commits have not landed';
  const running = mayBeRunning(session);
  return joined([
    word === 'died' && 'gone without declaring',
    word === 'closed' && !proposal && session.governed && 'ended without declaring',
    word === 'error' && failureText(session),
    state === 'asking' && !proposal && (running ? 'waits in its own window' : 'ended while it waited for an answer'),
    word !== 'landed' && declarationText(session),
    verified === true && 'verified',
    verified === false &&
      (failedVerify(session) ? 'did not pass its verify command' : state === 'awaiting' && 'not verified'),
    settled && word !== 'closed' && SETTLED[settled],
    running && own && liveness === 'unknown' && 'not known to be alive',
    running && !own && !settled && `last heard from ${formatAge(at)}`,
  ]);
}

/** Why the session is where it is, then its own words. */
export function sessionRemark(session: BoardSession): string {
  const { state, note, conversation, unlanded } = session;
  const words = unlanded ? undefined : note?.trim() || (state === 'asking' && conversation?.question?.trim());
  return joined([whyText(session), words && said(words)]);
}

const LISTED_FINDINGS = 8;

export const findingsText = (findings: Parameters<typeof findingPhrases>[0]): string =>
  findingPhrases(findings, LISTED_FINDINGS);

export function markerRemark({ vanished, removed, retired }: BoardMarker): string {
  return joined([vanished && SETTLED.vanished, (removed || retired) && 'its worktree is gone']);
}
