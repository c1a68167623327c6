import { randomId } from '../host/hash.ts';
import type { Kind, LedgerRecord, MarkerRecord, SessionRecord } from '../ledger/records.ts';
import { knownWorktrees } from './identity.ts';
import { closedAt, type LocalRecord, type Marker, type Session, sessionToShow, type Worktree } from './schemas.ts';

// Rebuilds lost records. What a note does not say is filled in so that debt is looked for again, and never hidden.

type Findable = Map<string, Worktree>;

/** No worktree has an id for its name, so one that is not found counts as removed. */
const worktreeWithId = (worktrees: Findable, id: string): Worktree => worktrees.get(id) ?? { id, root: '', name: id };

function blankSession(id: string, worktree: Worktree, started: number): Session {
  return {
    kind: 'session',
    id,
    agent: 'other',
    worktree,
    phase: { name: 'open' },
    started,
    // Nothing shows that it is still there, so it does not hold its worktree until one of its hooks fires.
    openedAt: 0,
    activity: { marks: [{ at: started, doing: 'unknown' }] },
    governed: false,
    state: 'idle',
    turn: {},
    // Which variable held the id is not known. An id this long is no other variable's value by chance.
    tags: id.length >= 16 ? [`=${id}`] : [],
    spawned: [],
    cues: { attention: [] },
    briefed: true,
    secret: randomId(),
  };
}

function sessionFrom(note: SessionRecord, worktrees: Findable): Session {
  const { id, rev, at, by, agent = 'other', branch, head, started, ended, governed, state, exitCode, signal } = note;
  const { proposal, automatic, flaw, ahead, behind, verified, dropped } = note;
  const session = blankSession(id, worktreeWithId(worktrees, note.worktree), started);
  if (ended !== undefined) {
    session.phase = { name: 'owing', at: ended, how: 'ended' };
    session.activity.marks.push({ at: ended, doing: 'idle' });
  }
  return {
    ...session,
    ...{ rev, at, by, agent, branch, head, governed, state, dropped },
    // Without this, a question would pass for work that has landed.
    startHead: head,
    declaration: proposal && { proposal, at, automatic, flaw, ahead, behind, verified, note: note.note, commit: head },
    failure: state === 'error' ? { cause: 'failed', exitCode, signal } : undefined,
  };
}

function markerFrom(note: MarkerRecord, worktrees: Findable): Marker {
  const { id, rev, at, by, agent, branch, head, session, retired, findings, notices } = note;
  return {
    ...{ id, rev, at, by, agent, branch, head, session, retired },
    kind: 'marker',
    worktree: worktreeWithId(worktrees, id),
    findings: findings.map(({ files, ...finding }) => ({
      ...finding,
      summary: `${finding.count} found`,
      items: files ?? [],
      remedy: 'Run `git gate check` there for the details.',
    })),
    notices: notices.map((notice) => ({ ...notice, summary: String(notice.count) })),
    checkedAt: at,
    // Which files were debt is forgotten, so all that were there count.
    watchedSince: findings.some(({ check }) => check === 'uncommitted') ? Date.now() : undefined,
    stale: true,
  };
}

/** A note's branch may have been there by `gate.detail` alone, so it counts as private until the next check. */
export function fromNotes(commonDir: string, notes: LedgerRecord[]): LocalRecord[] {
  if (notes.length === 0) return [];
  const worktrees = knownWorktrees(commonDir);
  const sessions = notes.flatMap((note) => (note.kind === 'session' ? sessionFrom(note, worktrees) : []));
  const shown = new Map<string, Session>();
  for (const session of sessions.filter(closedAt).sort((a, b) => (closedAt(a) ?? 0) - (closedAt(b) ?? 0)))
    shown.set(session.worktree.id, sessionToShow(shown.get(session.worktree.id), session));
  const others = notes.flatMap((note): LocalRecord[] => {
    if (note.kind === 'marker') return [{ ...markerFrom(note, worktrees), lastSession: shown.get(note.id)?.id }];
    return note.kind === 'ack' ? [note] : [];
  });
  return [...sessions, ...others];
}

/**
 * For a lost record that has no note either. A marker's name is enough to have its worktree checked again, and a
 * session's is enough to find its processes.
 */
export function fromName(commonDir: string, kind: Kind, id: string): LocalRecord[] {
  const worktrees = knownWorktrees(commonDir);
  const now = Date.now();
  const worktree = kind === 'marker' ? worktrees.get(id) : [...worktrees.values()][0];
  if (!worktree || kind === 'ack') return [];
  if (kind === 'session') return [{ ...blankSession(id, worktree, now), unlisted: true }];
  return [{ kind, id, worktree, findings: [], notices: [], checkedAt: 0, watchedSince: now, stale: true }];
}
