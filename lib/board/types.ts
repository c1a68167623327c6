import type { Liveness } from '../host/liveness.ts';
import type { Ack } from '../ledger/acks.ts';
import type { AckRecord, FindingRecord, MarkerRecord, Proposal, SessionRecord } from '../ledger/records.ts';
import type { Session } from '../store/schemas.ts';
import type { UnreadableNote } from '../store/team-notes.ts';

// What `status --json` prints. docs/board.md describes the same.

export interface BoardFinding extends FindingRecord {
  ack?: Ack;
  /** Only for this clone's. */
  summary?: string;
  items?: string[];
  remedy?: string;
}

interface Located {
  /** This clone's, and this worktree's. */
  own: boolean;
  here: boolean;
  path?: string;
  /** Its worktree is one that `git worktree add` made. Only for this clone's. */
  linked?: boolean;
  /** Its worktree no longer exists. */
  removed?: boolean;
  /** Its clone has written nothing for 30 days. */
  vanished?: boolean;
}

export interface BoardMarker extends Omit<MarkerRecord, 'branch' | 'findings' | 'notices'>, Located {
  branch: string | null;
  findings: BoardFinding[];
  notices: { check: string; count: number; summary?: string }[];
  /** Not to be believed until the suite has run there again. */
  stale?: boolean;
}

/** Why a session is history, whatever it declared. */
export type Settled = 'superseded' | 'landed' | 'removed' | 'vanished' | 'dropped';

/** What only a session's own clone knows. */
export interface PrivateDetails
  extends Pick<Session, 'failure' | 'conversation' | 'verification' | 'startHead' | 'splitFrom'> {
  declaredAt?: number;
  /** Its `merge` does not hold because it conflicts with the base. */
  conflicts?: boolean;
  /** It is an agent's conversation, and not a bare command or a `git gate start` typed by hand. */
  resumable?: boolean;
  /** For a session that waits or runs: the branch that its worktree is on now. */
  checkedOut?: string;
  /** For work that could be merged: the worktree that has the base checked out. */
  basePath?: string;
  /** What to give `git merge`, where the branch's name would not do. */
  mergeRef?: string;
}

export interface BoardSession extends Omit<SessionRecord, 'proposal' | 'verified'>, Located, PrivateDetails {
  proposal: Proposal | null;
  /** Whether `gate.verify` passed, or null if none is set. */
  verified: boolean | null;
  liveness: Liveness;
  needsHuman: boolean;
  settled?: Settled;
  /** Why its claim does not hold, or why the gate asked for it. Always worded here, never taken from a note. */
  reason?: string;
  /** Whether `ahead` and `behind` were counted just now, and not at the declaration. */
  measured?: boolean;
  /** It stands for a branch whose commits have not landed, and that no other row shows. */
  unlanded?: boolean;
}

/** What a name can stand for. */
export type Row = BoardSession | BoardMarker;

/** Another clone that has records in the ledger. */
export interface BoardClone {
  id: string;
  by?: string;
  label?: string;
  /** The time of its newest record. */
  publishedAt: number;
}

export interface Board {
  markers: BoardMarker[];
  /** Those that need a human first, then open ones, then the rest. */
  sessions: BoardSession[];
  /** Expired ones too. */
  acks: AckRecord[];
  /** The markers of removed worktrees. */
  retired: BoardMarker[];
  /** The latest to publish first. */
  clones: BoardClone[];
  /** How many past records were left out, where only the recent ones were asked for. */
  omitted?: number;
  unreadable: UnreadableNote[];
  /** Why a whole ledger could not be read. */
  failures: string[];
  /** Every reason why the board may be missing debt. */
  unknown: string[];
  /** What is wrong and hides no debt. */
  warnings: string[];
  base: string | null;
  fetchedAt: number | null;
}
