import * as v from 'valibot';
import { FLAW_MEANINGS, type Flaw, PROPOSALS, type SessionState } from '../ledger/records.ts';
import { STORE_VERSION } from './layout.ts';

// What the private files hold. Of a record, only the part that to-note.ts names ever leaves the clone.

const [text, number, flag] = [v.string(), v.number(), v.boolean()];
const texts = v.array(text);
const maybe = v.optional;

const ProcessRef = v.object({ pid: number, start: number, machine: text, boot: text, namespace: text });

/** A worktree as a record remembers it. */
const Worktree = v.object({
  id: text,
  root: text,
  /** Git's name for a linked worktree. The main one has none. */
  name: maybe(text),
  /** When git made it, which tells it from a later worktree of the same name. */
  born: maybe(number),
});

const stored = {
  id: text,
  /** The store sets these three. */
  rev: maybe(number),
  at: maybe(number),
  notePath: maybe(text),
  by: maybe(text),
  agent: maybe(text),
};

const Position = v.object({
  branch: maybe(text),
  /** Whether the remote has the branch, which makes its name public. */
  branchShared: maybe(flag),
  head: maybe(text),
  /** The name under which the remote was seen to have the branch `local`. It is kept after that branch is deleted. */
  pushedAs: maybe(v.object({ local: maybe(text), remote: text })),
});

const Notice = v.object({ check: text, count: number, summary: text, inUse: maybe(flag) });

const StampedFinding = v.object({
  check: text,
  count: number,
  limit: maybe(number),
  bytes: maybe(number),
  unknown: maybe(flag),
  /** It changes when the finding appears or grows. An ack names it. */
  stamp: text,
  since: number,
  summary: text,
  /** The exact targets: paths, pids, commits. */
  items: texts,
  /** What tells the things that it counts from others, where there are few. A new one makes it another finding. */
  keys: maybe(texts),
  /** It is the same finding until it passes this many bytes. */
  maxBytes: maybe(number),
  remedy: text,
  /** The part that an agent may clear without asking, such as `30 processes`, and the command that clears only that. */
  safe: maybe(v.object({ what: text, command: text })),
  /** It is the same from every worktree, so only the marker that saw it last carries it. */
  machineWide: maybe(flag),
});

const Marker = v.object({
  ...stored,
  ...Position.entries,
  kind: v.literal('marker'),
  worktree: Worktree,
  findings: v.array(StampedFinding),
  notices: v.array(Notice),
  /** The session that the findings are shown under. */
  session: maybe(text),
  /** Every finished session that something here is dated to. Their timelines are kept for as long as that lasts. */
  owedBy: maybe(texts),
  /** The files that leftover processes were seen writing. `before` is the size, when first seen, of an older file. */
  written: maybe(v.array(v.object({ session: text, path: text, before: maybe(number) }))),
  /** Which session the board shows for this worktree, and when any session last ended here. */
  lastSession: maybe(text),
  lastEnd: maybe(number),
  checkedAt: number,
  /** When something that the checks saw, such as a young lock, becomes debt by age alone. */
  expires: maybe(number),
  /** Since when every session here is on record. A file that changed earlier cannot be put to anyone. */
  watchedSince: maybe(number),
  /** Not to be believed until the checks have run again. */
  stale: maybe(flag),
  /** Its worktree is gone. */
  retired: maybe(flag),
});

const Declaration = v.object({
  proposal: v.picklist(PROPOSALS),
  at: number,
  /** The same moment by the clock that stamps files, which on a file server or in a virtual machine may differ. */
  fileTime: maybe(number),
  note: maybe(text),
  /** The gate made it, for an agent that did not. */
  automatic: maybe(flag),
  /** Why it does not hold. On an automatic `ask`, why the gate asked. */
  flaw: maybe(v.picklist([...(Object.keys(FLAW_MEANINGS) as Flaw[]), 'conflict', 'unpushed', 'unverified'])),
  reason: maybe(text),
  waker: maybe(ProcessRef),
  /** The commit that was checked, and the base's tips that it was checked against. */
  commit: maybe(text),
  against: maybe(texts),
  ahead: maybe(number),
  behind: maybe(number),
  /** Whether `gate.verify` has passed on that commit. Absent where none is set. */
  verified: maybe(flag),
});

/** Where a `merge` or a `done` was made. It has no `declaration` once a later one has taken that back. */
const Claim = v.object({ ...Position.entries, branch: text, worktree: Worktree, declaration: maybe(Declaration) });

/** A run of `gate.verify`, with the end of what it printed. */
export const Verification = v.object({
  commit: text,
  command: text,
  at: number,
  passed: flag,
  output: text,
  /** Why it did not pass, such as "failed with exit code 1". */
  why: maybe(text),
});

/** How an agent was started. `file` is known only under `git gate run`. */
const Launch = v.object({ file: maybe(text), args: texts, cwd: maybe(text) });

const Phase = v.variant('name', [
  v.object({ name: v.literal('open') }),
  /** It has said that it is over, and the checks have yet to record what it left. */
  v.object({ name: v.literal('ending'), interrupted: maybe(flag) }),
  /**
   * The checks have run. It is `owing` while something that it left is still there, and `settled` after that.
   * It `ended` by saying so, `died` as its process shows, or was `silent` for a day.
   */
  v.object({ name: v.picklist(['owing', 'settled']), at: number, how: v.picklist(['ended', 'died', 'silent']) }),
]);

/** Which of the two gates have blocked in this turn. */
const Turn = v.object({
  declareBlocked: maybe(flag),
  commitBlocked: maybe(flag),
  /** The stop that was blocked, until anything else happens. It tells a second firing of that stop from a new one. */
  lastBlock: maybe(v.object({ fingerprint: text, progress: maybe(number), at: number })),
});

/** From this time on, by the clock that stamps files, the session was doing this. */
export interface Mark {
  at: number;
  doing: 'idle' | 'turn' | 'call' | 'job' | 'unknown';
  /** The tops of the other worktrees that a tool call named. */
  in?: string[];
  /** Whether that call started containers: `surely` by running an engine's command, or `perhaps` through a script. */
  containers?: 'surely' | 'perhaps';
}

/** Each hook reads the hundreds of marks of every open session, so they are checked in one quick pass. */
const isMark = (mark?: Partial<Mark>): boolean =>
  typeof mark?.at === 'number' && typeof mark.doing === 'string' && (mark.in === undefined || Array.isArray(mark.in));
const Marks = v.custom<Mark[]>((marks) => Array.isArray(marks) && marks.every(isMark));

const Activity = v.object({
  marks: Marks,
  /** Whether a prompt has come and its turn is not over. */
  inTurn: maybe(flag),
  /** How many tool calls are under way. */
  calls: maybe(number),
  /** Whether a tool call in this turn has put something in the background. */
  hasJob: maybe(flag),
  /** The files that its edit tools named. */
  edited: maybe(texts),
  /** When processes that it left were running. With no `to`, they were when last looked for. */
  leftRunning: maybe(v.object({ from: number, to: maybe(number) })),
});

/** What the agent's payloads look like, for reading them without its adapter. */
const Cues = v.object({
  /** A tool call that holds one of these may ask the user something, or may run the gate and want approval. */
  attention: texts,
  /** A tool call that holds one of these edits a file. */
  edits: maybe(texts),
  /** A stop that holds this lists a running task. */
  task: maybe(text),
  /** A prompt that holds this is a subagent's. */
  subagent: maybe(text),
  /** The keys of a prompt's text and of a stop's last answer. */
  promptKey: maybe(text),
  answerKey: maybe(text),
});

/** What a start has to say: `context` to the model, and `notice` to the person. */
const Briefing = v.object({ context: text, notice: maybe(text) });

const Session = v.object({
  ...stored,
  ...Position.entries,
  kind: v.literal('session'),
  agent: text,
  phase: Phase,
  started: number,
  /** When it was last opened, which is later than `started` after a resume. */
  openedAt: number,
  startHead: maybe(text),
  worktree: Worktree,
  /** Worktrees that it has since moved on from. */
  former: maybe(v.array(Worktree)),
  activity: Activity,

  governed: flag,
  state: v.custom<SessionState>((value) => typeof value === 'string'),
  declaration: maybe(Declaration),
  /** The last one that held, once it has been withdrawn. */
  claim: maybe(Claim),
  /** The branches that it has claimed and left, each of which has a record that was `splitFrom` it. */
  parts: maybe(texts),
  splitFrom: maybe(text),
  turn: Turn,
  /** Whether its last stop listed a task that will wake it. */
  hasTasks: maybe(flag),
  /** For the state `error`: what went wrong, such as "timed out (exit code 124)". */
  failure: maybe(v.object({ cause: text, exitCode: maybe(number), signal: maybe(text) })),
  verification: maybe(Verification),
  /** When a person put it away with `drop`. */
  dropped: maybe(number),
  /** For `show`. */
  conversation: maybe(v.partial(v.object({ prompt: text, answer: text, question: text, transcript: text }))),

  /** For `resume`. */
  launch: maybe(Launch),

  /** The temp directory in the agent's environment. */
  tmp: maybe(text),
  /** The agent's process. */
  process: maybe(ProcessRef),
  /** That process serves other sessions too, so its being alive proves nothing. */
  daemon: maybe(flag),
  /** True if a person sits at its terminal, false if it runs headless, and absent if that cannot be told. */
  attended: maybe(flag),
  /** Nothing that started before this process can be the session's. */
  floor: maybe(v.object({ ...ProcessRef.entries, birthNumber: maybe(number) })),
  /** Environment entries that only this session's processes carry: `NAME=value`, or `=value` for any name. */
  tags: texts,
  /** An entry that all of this agent's processes carry. */
  hint: maybe(text),
  spawned: v.array(ProcessRef),

  /** The id of the `git gate run` that launched it. That run is a session too, whose `run` is its own id. */
  run: maybe(text),
  /** For a run: the agents' session tags that it inherited, which therefore do not mean nesting. */
  inherited: maybe(texts),
  /** For a run: it is kept off the board, because it launched nothing or because `successor` took its place. */
  unlisted: maybe(flag),
  successor: maybe(text),

  cues: Cues,
  /** Whether its start has been answered. `pending` is that answer, where the agent may have dropped it. */
  briefed: maybe(flag),
  pending: maybe(Briefing),
  /** The machine-wide findings that were put to it, so that no other session races it to clear them. */
  assigned: maybe(texts),
  /** Whether a block has shown it the five choices. */
  taught: maybe(flag),
  /** The nudge's output, until a stop has shown it. */
  advice: maybe(text),
  /** `secret` ties a request line to this session, and `served` lists those that were answered. */
  secret: text,
  served: maybe(texts),
});

const LocalAck = v.object({
  ...stored,
  kind: v.literal('ack'),
  marker: v.object({ clone: text, id: text }),
  check: text,
  count: number,
  /** For processes, which are never mistaken for later ones: the finding's `keys`. */
  keys: maybe(texts),
  until: number,
  reason: text,
});

export const LocalRecord = v.variant('kind', [Marker, Session, LocalAck]);

/** The ledger as this clone last left it. If the ref is anywhere else, somebody moved it. */
export const LedgerState = v.object({
  v: v.literal(STORE_VERSION),
  clone: text,
  format: v.picklist(['sha1', 'sha256']),
  commit: maybe(text),
  tree: maybe(text),
  /** The `gate.detail` that the notes were made under. */
  detail: flag,
  /** The commit that brought notes that are not this clone's, if there are any. */
  guests: maybe(text),
  /** Paths of this clone's notes that hold a newer format, and are left alone. */
  frozen: texts,
  /** The records are ahead of the notes. If no writer holds the lock, one was cut short. */
  writing: maybe(flag),
  /** How many records there are, and which are unsettled. This is how the loss of one shows. */
  count: number,
  unsettled: texts,
});

/** Where the clone was when it got its id, to tell a copy from the original. */
export const CloneId = v.object({ id: text, inode: text, path: text, machine: text, contained: flag });

type Of<Schema extends v.GenericSchema> = v.InferOutput<Schema>;
export type Worktree = Of<typeof Worktree>;
export type Position = Of<typeof Position>;
export type Notice = Of<typeof Notice>;
export type StampedFinding = Of<typeof StampedFinding>;
export type Marker = Of<typeof Marker>;
export type Declaration = Of<typeof Declaration>;
export type Claim = Of<typeof Claim>;
export type Verification = Of<typeof Verification>;
export type Launch = Of<typeof Launch>;
export type Turn = Of<typeof Turn>;
export type Activity = Of<typeof Activity>;
export type Cues = Of<typeof Cues>;
export type Briefing = Of<typeof Briefing>;
export type Session = Of<typeof Session>;
export type LocalAck = Of<typeof LocalAck>;
export type LocalRecord = Of<typeof LocalRecord>;
export type RecordOfKind<K extends LocalRecord['kind']> = Extract<LocalRecord, { kind: K }>;
export type LedgerState = Of<typeof LedgerState>;
export type CloneId = Of<typeof CloneId>;

/** Whether nothing has yet said that it is over. Its agent may have died all the same. */
export const isOpen = ({ phase }: Session): boolean => phase.name === 'open';

/** When it ended, once the checks have recorded what it left. */
export const closedAt = ({ phase }: Session): number | undefined => ('at' in phase ? phase.at : undefined);

/** Whether it was closed only because nothing was heard from it for a day. */
export const wasGivenUp = ({ phase }: Session): boolean => 'how' in phase && phase.how === 'silent';

export function isReady({ state, declaration }: Pick<Session, 'state' | 'declaration'>): boolean {
  return state === 'awaiting' && declaration?.proposal === 'merge' && !declaration.flaw;
}

/** Which session the board shows for a worktree. A later one replaces a `ready` only by declaring something itself. */
export function sessionToShow(earlier: Session | undefined, later: Session): Session {
  return earlier && isReady(earlier) && !later.declaration && earlier.branch === later.branch ? earlier : later;
}
