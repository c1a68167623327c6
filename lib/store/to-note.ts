import {
  type FindingRecord,
  FORMAT_VERSION,
  type LedgerRecord,
  MAX_FINDINGS,
  serializeRecord,
} from '../ledger/records.ts';
import { closedAt, isReady, type LocalRecord, type Position, type StampedFinding } from './schemas.ts';

// The allow-list: nothing reaches a git object unless it is named here.

const MAX_NAME = 256;

/** The name that the remote has for the record's branch, or had. No other name is public. */
export function publicBranch({ branch, branchShared, pushedAs }: Position): string | undefined {
  if (pushedAs && pushedAs.local === branch) return pushedAs.remote;
  return branchShared ? branch : undefined;
}

function positionToNote(position: Position, detail: boolean): Position {
  const branch = publicBranch(position) ?? (detail ? position.branch : undefined);
  return { branch: branch?.slice(0, MAX_NAME), head: position.head };
}

function findingToNote(finding: StampedFinding, detail: boolean): FindingRecord {
  const { check, count, limit, bytes, unknown, stamp, since, items } = finding;
  // Other checks' items are absolute paths and command lines, which `gate.detail` does not release.
  const files = detail && check === 'uncommitted' && !unknown ? items.slice(0, 20) : undefined;
  return { check, count, limit, bytes, unknown, stamp, since, files };
}

/** The note for one of this clone's records, or nothing if it is kept out of the ledger. */
export function toNote(record: LocalRecord, clone: string, detail: boolean, label?: string): LedgerRecord | undefined {
  const common = {
    v: FORMAT_VERSION,
    kind: record.kind as string,
    clone,
    id: record.id,
    rev: record.rev ?? 0,
    at: record.at ?? 0,
    by: record.by?.slice(0, MAX_NAME),
    agent: record.agent,
    label: label?.slice(0, MAX_NAME),
  } as const;

  switch (record.kind) {
    case 'marker':
      return {
        ...common,
        kind: 'marker',
        ...positionToNote(record, detail),
        state: record.findings.length > 0 ? 'debt' : 'ok',
        session: record.session,
        retired: record.retired,
        findings: record.findings.slice(0, MAX_FINDINGS).map((finding) => findingToNote(finding, detail)),
        notices: record.notices.slice(0, MAX_FINDINGS).map(({ check, count }) => ({ check, count })),
      };
    case 'session': {
      if (record.unlisted) return undefined;
      const { proposal, automatic, flaw, ahead, behind, note } = record.declaration ?? {};
      // The board makes one of these for each row, and a spread before so many fields is ten times slower.
      return Object.assign(common, positionToNote(record, detail), {
        kind: 'session' as const,
        worktree: record.worktree.id,
        started: record.started,
        ended: closedAt(record),
        governed: record.governed,
        state: record.state,
        proposal,
        automatic,
        ready: isReady(record),
        // The first release knows no other values, and would take the whole note for broken.
        flaw: flaw === 'conflict' || flaw === 'unpushed' || flaw === 'unverified' ? 'unknown' : flaw,
        verified: record.declaration?.verified ?? (record.verification?.passed === false ? false : undefined),
        dropped: record.dropped,
        unpushed: detail && record.branch !== undefined ? publicBranch(record) === undefined : undefined,
        ahead,
        behind,
        note: detail ? note : undefined,
        exitCode: record.failure?.exitCode,
        signal: record.failure?.signal,
      });
    }
    case 'ack': {
      const { marker, check, count, until, reason } = record;
      return { ...common, kind: 'ack', marker, check, count, until, reason };
    }
  }
}

export function noteText(record: LocalRecord, clone: string, detail: boolean): string | undefined {
  const note = toNote(record, clone, detail);
  return note && serializeRecord(note);
}
