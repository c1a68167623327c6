import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { parseChecked } from './disk.ts';
import { pathOf } from './layout.ts';
import { withLedgerLock } from './reconcile.ts';
import { readRecord, type Store, shelve } from './records.ts';
import { LocalRecord, type Marker } from './schemas.ts';

// The one migration, from format 1. That format differs only in `gate/state`: ids, notes, approvals, rescues and the
// receipt are read as they are. Each step can be repeated, and the old directory goes last.

/** Where one record lies on two shelves, the earlier in this list is right. */
const SHELVES = ['unsettled', 'sessions', 'unsettled-markers', 'markers', 'acks'];

const Format1 = v.looseObject({
  kind: v.string(),
  place: v.optional(v.unknown()),
  openedAt: v.optional(v.number(), 0),
  ended: v.optional(v.number()),
  ending: v.optional(v.boolean()),
  closedAs: v.optional(v.string()),
  lingering: v.optional(v.boolean()),
  pending: v.optional(v.string()),
  declaration: v.optional(v.looseObject({})),
  checkedAt: v.optional(v.number(), 0),
  quietSince: v.optional(v.number()),
  findings: v.optional(v.array(v.looseObject({ check: v.string(), count: v.number(), items: v.array(v.string()) }))),
});
type Format1 = v.InferOutput<typeof Format1>;

function sessionFields({ openedAt, ended, ending, closedAs, lingering, pending, declaration }: Format1): object {
  const how = closedAs === 'gone' ? 'died' : closedAs ? 'silent' : 'ended';
  return {
    phase:
      ended === undefined
        ? { name: ending ? 'ending' : 'open' }
        : { name: lingering ? 'owing' : 'settled', at: ended, how },
    // Format 1 did not record turns, so all of a session's life counts as its working time.
    activity: {
      marks: [{ at: openedAt, doing: 'unknown' }, ...(ended ? [{ at: ended, doing: 'idle' } as const] : [])],
    },
    // Format 1 did not look for conflicts, so each `ready` is held against the base again.
    declaration: declaration && { ...declaration, against: undefined },
    pending: pending ? { context: pending } : undefined,
  };
}

/** Files that a finding lists stay debt by that list. If it was cut short, everything older than the check counts. */
function markerFields({ findings = [], checkedAt }: Format1): Partial<Marker> {
  const isCut = findings.some(({ check, count, items }) => check === 'uncommitted' && count > items.length);
  return { watchedSince: isCut ? checkedAt : 0 };
}

export function migrate(store: Store): Promise<void> {
  const { commonDir, disk } = store;
  const old = join(commonDir, 'gate/state');
  return withLedgerLock(store, async () => {
    // A copy of a clone has taken a new id by now, and these records are about the original.
    const owner = parseChecked(v.object({ clone: v.string() }), disk.read(join(old, 'ledger.json')))?.clone;
    const files = SHELVES.flatMap((shelf) => disk.list(join(old, shelf)).map((name) => join(old, shelf, name)));
    if (owner && owner !== store.clone) return disk.removeDirectory(old, `${old}-of-${owner}`);
    for (const file of files.filter((name) => name.endsWith('.json'))) {
      const found = parseChecked(Format1, disk.read(file));
      if (!found) continue;
      const fields = found.kind === 'session' ? sessionFields(found) : markerFields(found);
      const { success, output } = v.safeParse(LocalRecord, { ...found, ...fields, worktree: found.place });
      // One that cannot be read is rebuilt from its note, like any other lost record.
      if (success && !readRecord(store, output.kind, output.id)) shelve(store, output);
    }
    if (existsSync(pathOf(commonDir, 'launcher'))) disk.touch(pathOf(commonDir, 'stamp', 'gate.init'));
    // With no state, the records are next compared with the notes in full.
    disk.remove(pathOf(commonDir, 'ledgerState'));
    disk.removeDirectory(old);
  });
}
