import type { ProcessRef } from '../host/liveness.ts';
import type { AckRecord, FindingRecord, Flaw, Proposal, SessionState } from '../ledger/records.ts';

// This clone's records in full, as the private directory keeps them. A note is the part that project.ts lets out.

/** A worktree as a record remembers it. */
export interface Worktree {
  id: string;
  root: string;
  /** The linked worktree's name; absent for the main one. */
  name?: string;
}

interface Stored {
  id: string;
  /** The store sets these three. */
  rev?: number;
  at?: number;
  notePath?: string;
  by?: string;
  agent?: string;
}

export interface Position {
  branch?: string;
  /** Whether the remote has the branch, which makes its name public. */
  branchShared?: boolean;
  head?: string;
  /** The commit that was pushed as the branch, which stands in for its name until that is public. */
  pushing?: string;
}

export interface Notice {
  check: string;
  count: number;
  summary: string;
}

export interface StampedFinding extends Omit<FindingRecord, 'files'> {
  /** What was found, with its count and its limit. */
  summary: string;
  /** The exact targets: paths, pids, commits. */
  items: string[];
  remedy: string;
  /** The part that an agent may clear without asking, such as `30 processes`, and the command that clears only that. */
  safe?: { what: string; command: string };
  /** The same from every worktree, so only the marker that saw it last carries it. */
  machineWide?: boolean;
}

/** A time with a green marker and no session open: what changed in it is a person's own work. */
export type QuietSpell = [from: number, to: number, headAtEnd?: string];

export interface Marker extends Stored, Position {
  kind: 'marker';
  worktree: Worktree;
  findings: StampedFinding[];
  notices: Notice[];
  /** The session that left the findings. */
  session?: string;
  /** The session that ended here last, as `standingSession` has it. */
  lastSession?: string;
  /** When any session last ended here. */
  lastEnd?: number;
  checkedAt: number;
  /** Not to be believed until the suite has run again. */
  stale?: boolean;
  retired?: boolean;
  quiet: QuietSpell[];
  quietSince?: number;
}

export interface Declaration {
  proposal: Proposal;
  at: number;
  note?: string;
  automatic?: boolean;
  /** Why the claim does not hold; on an automatic `ask`, why the gate asked. */
  flaw?: Flaw;
  reason?: string;
  waker?: ProcessRef;
  /** The commit that was checked, and the base tips that it was checked against. */
  commit?: string;
  against?: string[];
  ahead?: number;
  behind?: number;
}

export interface StopMark {
  /** Equal for two firings of one stop. */
  fingerprint: string;
  /** The size of the agent's transcript, where that is known. */
  progress?: number;
  at: number;
}

/** What each gate has spent in this turn. */
export interface Turn {
  declareBlocked?: boolean;
  commitBlocked?: boolean;
  /** The stop that was blocked, until anything else happens. */
  lastBlock?: StopMark;
}

/** Strings whose presence in a payload decides whether the launcher starts Node. */
export interface Cues {
  /** Before a tool call: it asks the user, makes a worktree, or runs the gate and wants approval. */
  attention: string[];
  subagent?: string;
  /** At a stop: a background task is running. */
  task?: string;
}

export interface Session extends Stored, Position {
  kind: 'session';
  agent: string;
  worktree: Worktree;
  /** Other worktrees that were its place, which its end checks too. */
  former?: Worktree[];
  /** By the clock that stamps files: since when a new worktree may be its doing. */
  worktreesSince?: number;
  started: number;
  startHead?: string;
  ended?: number;
  governed: boolean;
  state: SessionState;
  declaration?: Declaration;
  turn: Turn;

  /** The agent's process. */
  process?: ProcessRef;
  /** It serves other sessions too, so its being alive proves nothing. */
  daemon?: boolean;
  /** Nothing that started before this process can be the session's. */
  floor?: ProcessRef;
  /** Environment entries that only this session's processes carry: `NAME=value`, or `=value` for any name. */
  tags: string[];
  /** An entry that all of this agent's processes carry. */
  hint?: string;
  spawned: ProcessRef[];
  /** Its end hook has fired, and the suite has yet to finish. */
  ending?: boolean;
  /** Closed without an end hook: `gone` on proof, `silent` after a day of not knowing. */
  closedAs?: 'gone' | 'silent';
  /** Closed, but something it spawned may still be running. */
  lingering?: boolean;

  /** The id of the `git gate run` that launched it. That run is a session too, whose `run` is its own id. */
  run?: string;
  /** For a run: the agents' session tags that it inherited, which therefore do not mean nesting. */
  inherited?: string[];
  /** Kept out of the ledger: a run whose agent has a session of its own. */
  unlisted?: boolean;

  cues: Cues;
  /** When it was opened or last reopened. */
  openedAt: number;
  /** Whether inherited debt has been put to it; `pending` is that text, where the agent may have dropped it. */
  briefed?: boolean;
  pending?: string;
  /** The machine-wide findings that were put to it. */
  assigned?: string[];
  /** Binds a request line to this session, and the ids of those already served. */
  secret: string;
  served?: string[];
  /** Whether its last stop listed a task that will wake it. */
  hasTasks?: boolean;
  /** The nudge's output, until a stop has shown it. */
  advice?: string;

  /** For the state `error`: what went wrong, such as "timed out (exit code 124)". */
  failure?: { cause: string; exitCode?: number; signal?: string };
  /** For `show`. None of it enters a note. */
  conversation?: { prompt?: string; answer?: string; question?: string; transcript?: string };
  /** The last run of `gate.verify` for its declaration, with the end of what that printed. */
  verification?: { passed: boolean; output: string };
  /** When a person put it away with `drop`. */
  dropped?: number;
}

/** When its record was closed. */
export const closedAt = ({ ended }: Session): number | undefined => ended;

/** Whether nothing has yet said that it is over. Its agent may have died all the same. */
export const isOpen = ({ ended, ending }: Session): boolean => ended === undefined && !ending;

/** Whether it was closed only because nothing was heard from it for a day. */
export const wasGivenUp = ({ closedAs }: Session): boolean => closedAs === 'silent';

export interface LocalAck extends Stored, Pick<AckRecord, 'marker' | 'check' | 'count' | 'until' | 'reason'> {
  kind: 'ack';
}

export type LocalRecord = Marker | Session | LocalAck;
export type RecordOfKind<K extends LocalRecord['kind']> = Extract<LocalRecord, { kind: K }>;

export function isReady({ state, declaration }: Pick<Session, 'state' | 'declaration'>): boolean {
  return state === 'awaiting' && declaration?.proposal === 'merge' && !declaration.flaw;
}

export function worksIn({ worktree, former = [] }: Session, id: Worktree['id']): boolean {
  return worktree.id === id || former.some((other) => other.id === id);
}

/** The one that a worktree stands on once `later` has ended there: a `ready` gives way only to another declaration. */
export function standingSession(earlier: Session | undefined, later: Session): Session {
  return earlier && isReady(earlier) && !later.declaration && earlier.branch === later.branch ? earlier : later;
}
