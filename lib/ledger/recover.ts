import type { OwnRecord, Place } from './own.ts';
import type { LedgerRecord } from './records.ts';

/** Rebuilds one of this clone's records from its note, after the private directory was lost. */
export function recover(record: LedgerRecord, places: Map<string, Place>, secret: string): OwnRecord {
  const { id, rev, at, by, agent } = record;
  const stored = { id, rev, at, by, agent };
  // No worktree has this name, so one that is not found counts as removed.
  const placeFor = (worktree: string): Place => places.get(worktree) ?? { id: worktree, root: '', name: worktree };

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
      place: placeFor(id),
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
    place: placeFor(record.worktree),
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
    secret,
  };
}
