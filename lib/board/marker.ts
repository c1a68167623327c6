import { readGraph } from '../git/history.ts';
import { type Refs, remoteTips } from '../git/refs.ts';
import { once } from '../host/async.ts';
import { type Acks, unacked } from '../ledger/acks.ts';
import type { MarkerRecord } from '../ledger/records.ts';
import type { BoardFinding, BoardMarker } from './types.ts';

/** Its state is worked out from its findings and the acks, whatever the note says. */
export function boardMarker(
  marker: MarkerRecord,
  acks: Acks,
  where: Pick<BoardMarker, 'own' | 'here' | 'path' | 'removed' | 'vanished' | 'stale'>,
): BoardMarker {
  return {
    ...marker,
    ...where,
    branch: marker.branch ?? null,
    state: unacked(marker.findings, acks).length > 0 ? 'debt' : 'ok',
    findings: marker.findings.map((finding) => ({ ...finding, ack: acks.get(finding.stamp) })),
  };
}

/** The findings that are still debt. */
export function debtOf({ findings }: BoardMarker): BoardFinding[] {
  return findings.filter(({ ack }) => !ack);
}

const isUnpushed = ({ check }: { check: string }): boolean => check === 'unpushed';

const withoutNotice = (markers: BoardMarker[], isPushed: (head: string) => boolean): BoardMarker[] =>
  markers.map((marker) =>
    marker.notices.some(isUnpushed) && isPushed(marker.head ?? '')
      ? { ...marker, notices: marker.notices.filter((notice) => !isUnpushed(notice)) }
      : marker,
  );

/** A marker is written before the push that sends it, and that push may have taken its `unpushed` commits along. */
export function withoutPushed(markers: BoardMarker[], refs: Refs): BoardMarker[] {
  const pushed = once(() => remoteTips(refs));
  return withoutNotice(markers, (head) => pushed().has(head));
}

/** The same for this clone's own, whose commits may also have gone out within another branch. */
export async function withoutOwnPushed(markers: BoardMarker[], commonDir: string): Promise<BoardMarker[]> {
  const heads = markers.flatMap(({ notices, head }) => (notices.some(isUnpushed) && head) || []);
  if (heads.length === 0) return markers;
  const onNoRemote = await readGraph(commonDir, heads, ['--ignore-missing', '--not', '--remotes', '--not']);
  return withoutNotice(markers, (head) => !onNoRemote.has(head));
}
