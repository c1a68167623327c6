import type { Finding } from '../checks/check.ts';
import { randomId } from '../host/hash.ts';
import { type Acks, unacked } from '../ledger/acks.ts';
import type { Marker, Session, StampedFinding } from '../store/schemas.ts';
import type { Inspection } from './run-checks.ts';

const MAX_QUIET_SPELLS = 200;

export interface MarkerInput {
  inspection: Inspection;
  previous?: Marker;
  /** The machine-wide findings that any of the clone's markers carries. */
  carried: StampedFinding[];
  acks: Acks;
  checkedAt: number;
  /** Now, by the clock that stamps files. */
  fileTime: number;
  user?: string;
  /** The session that has just ended here, or asked for this check. */
  author?: Session;
  /** Set if a session has just ended here. */
  last?: Pick<Marker, 'lastSession' | 'lastEnd'>;
  hasOpenSession: boolean;
}

/** A finding keeps its stamp, and so its ack, for as long as it does not grow. */
function stamped(finding: Finding, before: StampedFinding | undefined, now: number): StampedFinding {
  const same =
    before !== undefined &&
    finding.count <= before.count &&
    (finding.bytes ?? 0) <= (before.bytes ?? 0) &&
    finding.unknown === before.unknown;
  return { ...finding, stamp: same ? before.stamp : randomId(), since: before?.since ?? now };
}

/** Ends the spell in which changes are a person's own. */
export function endQuiet(marker: Marker, at: number, head: string | undefined): Marker {
  if (marker.quietSince === undefined) return marker;
  const quiet: Marker['quiet'] = [...marker.quiet, [marker.quietSince, at, head]];
  // A spell that lies ahead means that the clock was set back, and a session's edit could fall into it.
  const past = quiet.filter(([from, to]) => from < to && to <= at);
  return { ...marker, quiet: past.slice(-MAX_QUIET_SPELLS), quietSince: undefined };
}

export function nextMarker(input: MarkerInput): Marker {
  const { inspection, previous, carried, checkedAt, fileTime, author } = input;
  const { worktree, position, notices, spentSpells = [] } = inspection;
  const now = Date.now();
  const findings = inspection.findings.map((finding) => {
    const before = (finding.machineWide ? carried : previous?.findings)?.find(({ check }) => check === finding.check);
    return stamped(finding, before, now);
  });
  // Debt that a session found here and did not add to stays with whoever left it.
  const inherited =
    findings.length > 0 && findings.every(({ stamp }) => previous?.findings.some((old) => old.stamp === stamp));
  const leaver = author && !inherited ? { agent: author.agent, session: author.id } : inherited ? previous : undefined;

  const marker: Marker = {
    branch: previous?.branch,
    branchShared: previous?.branchShared,
    head: previous?.head,
    ...position,
    kind: 'marker',
    id: worktree.id,
    worktree,
    by: input.user,
    agent: findings.length > 0 ? leaver?.agent : undefined,
    session: findings.length > 0 ? leaver?.session : undefined,
    lastSession: previous?.lastSession,
    lastEnd: previous?.lastEnd,
    ...input.last,
    findings,
    notices,
    checkedAt,
    quiet: (previous?.quiet ?? []).filter(([from]) => !spentSpells.includes(from)),
    quietSince: previous?.quietSince,
  };
  const isQuiet = !input.hasOpenSession && unacked(findings, input.acks).length === 0;
  return isQuiet ? { ...marker, quietSince: marker.quietSince ?? fileTime } : endQuiet(marker, fileTime, marker.head);
}
