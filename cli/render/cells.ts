import { basename } from 'node:path';
import { isOpen, type Label, labelOf } from '../../lib/board/attention.ts';
import type { BoardFinding, BoardMarker, BoardSession, Settled } from '../../lib/board/types.ts';
import { plain, quoted } from '../../lib/host/text.ts';
import { formatDuration, formatSize } from '../../lib/host/units.ts';
import { SHOWN_NOTE_LENGTH } from '../../lib/session/messages.ts';

// The wording that the terminal and the page share. Whatever comes from a record is made plain here.

export type Tone = 'bad' | 'warn' | 'good' | 'info' | 'quiet';

export interface Cell {
  text: string;
  tone?: Tone;
}

const TONES: Record<Label, Tone> = {
  asking: 'warn',
  died: 'bad',
  error: 'bad',
  lapsed: 'bad',
  ready: 'good',
  done: 'good',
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
};

export const quiet = (text: string): Cell => ({ text, tone: 'quiet' });

export function joined(parts: (string | false | undefined)[], separator = '; '): string {
  return parts.filter(Boolean).join(separator);
}

/** In quotes and cut short. The quotes inside are escaped, so it cannot end early and go on as our own words. */
export function said(text: string): string {
  return quoted(text.replace(/\s+/g, ' ').trim(), SHOWN_NOTE_LENGTH).replaceAll('\\u003c', '<');
}

export function ageCell(time: number): Cell {
  return quiet(formatDuration(Date.now() - time));
}

export function stateCell(session: BoardSession): Cell {
  const label = labelOf(session);
  return { text: label, tone: session.settled ? 'quiet' : TONES[label] };
}

export function branchCell({ branch, head, own, here, path }: BoardSession | BoardMarker): Cell {
  const mark = here ? '* ' : '';
  if (branch) return { text: mark + plain(branch, 80) };
  // Another clone names a branch only once the remote has it.
  const kind = own ? `${plain(basename(path ?? ''), 40)}, ${head ? 'detached' : 'no commits'}` : 'unpushed';
  return quiet(`${mark}(${kind})`);
}

export function ownerOf({ own, by }: { own?: boolean; by?: string }): string {
  if (own) return 'you';
  const name = plain(by ?? '', 40).trim() || 'unknown';
  return name.toLowerCase() === 'you' ? `"${name}"` : name;
}

export function agentCell({ agent }: { agent?: string }): Cell {
  return { text: plain(agent ?? '', 20) };
}

export function distanceCell({ ahead, behind, measured }: BoardSession): Cell {
  if (ahead === undefined) return quiet('');
  return { text: `+${ahead} -${behind ?? 0}`, tone: measured ? undefined : 'quiet' };
}

/** Why the session is where it is, then its own words. */
export function sessionRemark(session: BoardSession): string {
  const { state, proposal, automatic, reason, note, settled, own, liveness } = session;
  const label = labelOf(session);
  const why = reason && plain(reason, 200);
  const remark = joined([
    label === 'died' && 'gone without declaring',
    label === 'error' && 'its last turn failed',
    state === 'asking' && !proposal && 'asked in its own window',
    state === 'active' && why ? `declared ${proposal}, but ${why}` : automatic ? joined(['automatic', why], ': ') : why,
    settled && !(settled === 'landed' && label === 'landed') && SETTLED[settled],
    own && isOpen(session) && liveness === 'unknown' && 'not known to be alive',
  ]);
  return joined([remark, note?.trim() && said(note)], ' ');
}

type Counted = Pick<BoardFinding, 'check' | 'count' | 'limit' | 'bytes' | 'unknown'>;

export function findingText({ check, count, limit, bytes, unknown }: Counted): string {
  const extras = joined([bytes ? formatSize(bytes) : false, limit ? `limit ${limit}` : false], ', ');
  return `${plain(check, 40)} ${unknown ? 'unknown' : count}${extras && ` (${extras})`}`;
}

const LISTED = 8;

export function findingsText(findings: Counted[]): string {
  const rest = findings.length - LISTED;
  return joined([...findings.slice(0, LISTED).map(findingText), rest > 0 && `${rest} more`], ', ');
}

export function markerRemark({ vanished, removed, retired }: BoardMarker): string {
  return joined([vanished && SETTLED.vanished, (removed || retired) && 'its worktree is gone']);
}
