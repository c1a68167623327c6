import type { AckRecord } from './records.ts';

export type Ack = Pick<AckRecord, 'id' | 'by' | 'agent' | 'until' | 'reason'>;

/** The acks in force, by the stamp that each accepts. A finding that grows or comes back has a new stamp. */
export type Acks = Map<string, Ack>;

export function acksInForce(records: ({ kind: 'marker' | 'session' } | (Ack & { kind: 'ack' }))[]): Acks {
  const now = Date.now();
  const acks = records.flatMap((record) => (record.kind === 'ack' && record.until > now ? [record] : []));
  return new Map(acks.sort((a, b) => a.until - b.until).map((ack) => [ack.id, ack]));
}

/** The findings that are still debt. */
export function unacked<F extends { stamp: string }>(findings: F[], acks: Acks): F[] {
  return findings.filter(({ stamp }) => !acks.has(stamp));
}
