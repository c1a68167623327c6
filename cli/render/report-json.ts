import type { Report } from '../../lib/debt/inherited-debt.ts';
import { type Acks, unacked } from '../../lib/ledger/acks.ts';
import type { Marker, StampedFinding } from '../../lib/store/schemas.ts';

export function findingJson(
  { check, count, limit, bytes, unknown, summary, items, remedy, safe, stamp }: StampedFinding,
  acks?: Acks,
): object {
  const ack = acks?.get(stamp);
  return {
    check,
    count,
    limit,
    bytes,
    unknown,
    summary,
    items,
    remedy,
    safe,
    ack: ack && { by: ack.by, agent: ack.agent, until: ack.until, reason: ack.reason },
  };
}

export function reportJson({ here, elsewhere, acks }: Report): object {
  const markerJson = ({
    worktree,
    branch = null,
    findings,
    notices,
  }: Omit<Marker, 'branch'> & { branch?: string | null }): object => ({
    state: unacked(findings, acks).length > 0 ? 'debt' : 'ok',
    path: worktree.root,
    branch,
    findings: findings.map((finding) => findingJson(finding, acks)),
    notices,
  });
  return { ...markerJson(here), elsewhere: elsewhere.map(markerJson) };
}
