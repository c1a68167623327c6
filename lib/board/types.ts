import type { Liveness } from '../host/liveness.ts';
import type { Ack } from '../ledger/acks.ts';
import type { AckRecord, FindingRecord, MarkerRecord, Proposal, SessionRecord } from '../ledger/records.ts';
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
export type Settled = 'superseded' | 'landed' | 'removed' | 'vanished';

export interface BoardSession extends Omit<SessionRecord, 'proposal'>, Located {
  proposal: Proposal | null;
  liveness: Liveness;
  needsHuman: boolean;
  settled?: Settled;
  /** Why its claim does not hold, or why the gate asked for it. Always worded here, never taken from a note. */
  reason?: string;
  declaredAt?: number;
  /** Whether `ahead` and `behind` were counted just now, and not at the declaration. */
  measured?: boolean;
}

export interface Board {
  markers: BoardMarker[];
  /** Those that need a human first, then open ones, then the rest. */
  sessions: BoardSession[];
  /** Expired ones too. */
  acks: AckRecord[];
  /** The markers of removed worktrees. */
  retired: BoardMarker[];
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
