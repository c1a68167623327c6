import * as v from 'valibot';

// What a note may hold. docs/ledger.md describes the same for other readers.

export const FORMAT_VERSION = 1;
export const MAX_NOTE_BYTES = 128 * 1024;
export const MAX_FINDINGS = 200;
/** For the text of a declaration or an ack. JSON can make it six times longer, and it must still fit a note. */
const MAX_MESSAGE_BYTES = 16 * 1024;

const SESSION_STATES = ['active', 'idle', 'error', 'awaiting', 'asking', 'parked'] as const;
export const PROPOSALS = ['merge', 'done', 'close', 'ask', 'park'] as const;

/** Why a declaration does not hold. A note carries the code alone, and a reader of it uses these words. */
export const FLAW_MEANINGS = {
  dirty: 'there is uncommitted work',
  operation: 'a git operation is half done',
  'not-ahead': 'there is no commit to review',
  landed: 'the work has landed',
  unlanded: 'commits have not landed',
  'no-waker': 'nothing will wake it',
  moved: 'the branch has moved since it was checked',
  unknown: 'its state could not be checked',
};
const FLAWS = Object.keys(FLAW_MEANINGS) as Flaw[];

/** Ids name files and appear in commands, so they are held to characters that are safe in both. */
export const ID_PATTERN = /^\w[\w.:@-]{0,127}$/;

const Id = v.pipe(v.string(), v.regex(ID_PATTERN));
const Name = v.pipe(v.string(), v.maxLength(256));
const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
/** Milliseconds since 1970, within what a Date can hold. */
const Time = v.pipe(Count, v.maxValue(8.64e15));
const Commit = v.pipe(v.string(), v.regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/));

const common = {
  v: v.literal(FORMAT_VERSION),
  clone: Id,
  id: Id,
  rev: Count,
  at: Time,
  by: v.optional(Name),
  agent: v.optional(Name),
  /** What its clone calls itself, from `gate.label`. */
  label: v.optional(Name),
};

const position = { branch: v.optional(Name), head: v.optional(Commit), pushing: v.optional(Commit) };

const FindingSchema = v.object({
  check: Name,
  count: Count,
  limit: v.optional(Count),
  bytes: v.optional(Count),
  unknown: v.optional(v.boolean()),
  /** Changes when the finding appears or grows. An ack names it. */
  stamp: Id,
  since: Time,
  files: v.optional(v.pipe(v.array(v.string()), v.maxLength(20))),
});

const MarkerSchema = v.object({
  ...common,
  ...position,
  kind: v.literal('marker'),
  state: v.picklist(['ok', 'debt']),
  session: v.optional(Id),
  retired: v.optional(v.boolean()),
  findings: v.pipe(v.array(FindingSchema), v.maxLength(MAX_FINDINGS)),
  notices: v.pipe(v.array(v.object({ check: Name, count: Count })), v.maxLength(MAX_FINDINGS)),
});

const SessionSchema = v.object({
  ...common,
  ...position,
  kind: v.literal('session'),
  worktree: Id,
  started: Time,
  ended: v.optional(Time),
  governed: v.boolean(),
  state: v.picklist(SESSION_STATES),
  proposal: v.optional(v.picklist(PROPOSALS)),
  automatic: v.optional(v.boolean()),
  ready: v.boolean(),
  flaw: v.optional(v.picklist(FLAWS)),
  ahead: v.optional(Count),
  behind: v.optional(Count),
  note: v.optional(v.string()),
  /** For the state `error`: how the agent's process ended. */
  exitCode: v.optional(Count),
  signal: v.optional(Name),
  /** Whether `gate.verify` passed. Absent where none is set. */
  verified: v.optional(v.boolean()),
  /** The remote never had `branch`, whose name is here only through `gate.detail`. */
  unpushed: v.optional(v.boolean()),
  /** When a person put it away in its own clone. */
  dropped: v.optional(Time),
});

/** Its id is the stamp of the finding that it accepts. */
const AckSchema = v.object({
  ...common,
  kind: v.literal('ack'),
  marker: v.object({ clone: Id, id: Id }),
  check: Name,
  count: Count,
  until: Time,
  reason: v.string(),
});

const RecordSchema = v.variant('kind', [MarkerSchema, SessionSchema, AckSchema]);

export type FindingRecord = v.InferOutput<typeof FindingSchema>;
export type MarkerRecord = v.InferOutput<typeof MarkerSchema>;
export type SessionRecord = v.InferOutput<typeof SessionSchema>;
export type AckRecord = v.InferOutput<typeof AckSchema>;
export type LedgerRecord = v.InferOutput<typeof RecordSchema>;
export type Kind = LedgerRecord['kind'];
export type SessionState = (typeof SESSION_STATES)[number];
export type Proposal = (typeof PROPOSALS)[number];
export type Flaw = keyof typeof FLAW_MEANINGS;

/** Why a note is carried along unread. */
export type Unreadable = 'newer' | 'broken' | 'oversized';

export function keyOf({ kind, clone, id }: Pick<LedgerRecord, 'kind' | 'clone' | 'id'>): string {
  return `${kind}/${clone}/${id}`;
}

/** Fields that the schema does not list are dropped. */
export function parseRecord(text: string): LedgerRecord | Unreadable {
  let document: { v?: unknown } | null;
  try {
    document = JSON.parse(text);
  } catch {
    return 'broken';
  }
  if (typeof document?.v === 'number' && document.v > FORMAT_VERSION) return 'newer';
  const result = v.safeParse(RecordSchema, document, { abortEarly: true });
  if (!result.success) return 'broken';
  const record = result.output;
  return record.kind === 'marker' && record.state === 'debt' && record.findings.length === 0 ? 'broken' : record;
}

export function serializeRecord(record: LedgerRecord): string {
  return `${JSON.stringify(record)}\n`;
}

export function checkMessage(message: string): void {
  const size = Buffer.byteLength(message);
  if (size > MAX_MESSAGE_BYTES)
    throw new Error(`the note is ${size} bytes and the limit is ${MAX_MESSAGE_BYTES}. Shorten it.`);
}
