import { randomId } from '../host/hash.ts';
import type { LedgerRecord } from '../ledger/records.ts';
import type { LocalRecord, Worktree } from './schemas.ts';
import { type Session, standingSession } from './schemas.ts';

function recover(record: LedgerRecord, places: Map<string, Worktree>): LocalRecord {
  const { id, rev, at, by, agent } = record;
  const stored = { id, rev, at, by, agent };
  // No worktree has this name, so one that is not found counts as removed.
  const placeFor = (worktree: string): Worktree => places.get(worktree) ?? { id: worktree, root: '', name: worktree };

  if (record.kind === 'ack') {
    const { marker, check, count, until, reason } = record;
    return { ...stored, kind: 'ack', marker, check, count, until, reason };
  }
  // The note's branch may have been there by `gate.detail` alone; the next suite run says whether it is public.
  const position = { branch: record.branch, head: record.head };
  if (record.kind === 'marker') {
    return {
      ...stored,
      ...position,
      kind: 'marker',
      worktree: placeFor(id),
      session: record.session,
      retired: record.retired,
      findings: record.findings.map(({ files, ...finding }) => ({
        ...finding,
        summary: `${finding.count} found`,
        items: files ?? [],
        remedy: 'Run `git gate check` there for the details.',
      })),
      notices: record.notices.map((notice) => ({ ...notice, summary: String(notice.count) })),
      checkedAt: at,
      stale: true,
      quiet: [],
    };
  }
  const { started, ended, governed, state, proposal, automatic, flaw, ahead, behind, note, head } = record;
  return {
    ...stored,
    ...position,
    kind: 'session',
    agent: agent ?? 'other',
    worktree: placeFor(record.worktree),
    // Without this, a question would pass for work that has landed.
    startHead: head,
    started,
    ended,
    governed,
    state,
    declaration: proposal && { proposal, at, automatic, flaw, ahead, behind, note, commit: head },
    turn: {},
    // Which variable held the id is not in the note. An id this long is no other variable's value by chance.
    tags: id.length >= 16 ? [`=${id}`] : [],
    lingering: ended !== undefined,
    spawned: [],
    cues: { attention: [] },
    // Nothing shows that it is still there, so it has no claim on its worktree until a hook says otherwise.
    openedAt: 0,
    briefed: true,
    secret: randomId(),
  };
}

/** Rebuilds this clone's records from their notes, after the private directory was lost. */
export function recoverAll(notes: LedgerRecord[], places: Map<string, Worktree>): LocalRecord[] {
  const records = notes.map((note) => recover(note, places));
  const ended = records.flatMap((record) => (record.kind === 'session' && record.ended !== undefined ? record : []));
  const last = new Map<string, Session>();
  for (const session of ended.sort((a, b) => (a.ended ?? 0) - (b.ended ?? 0)))
    last.set(session.worktree.id, standingSession(last.get(session.worktree.id), session));
  return records.map((record) =>
    record.kind === 'marker' ? { ...record, lastSession: last.get(record.id)?.id } : record,
  );
}
