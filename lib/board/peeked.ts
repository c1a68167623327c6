import { type Base, findBase } from '../git/base.ts';
import type { Refs } from '../git/refs.ts';
import { acksInForce } from '../ledger/acks.ts';
import { PEEKED_REMOTE, type Peeked } from '../sharing/peek/fetch.ts';
import { assemble } from './assemble.ts';
import { withoutPushed } from './marker.ts';
import { markLanded, teamRows } from './team-rows.ts';
import type { Board } from './types.ts';

function baseIfAny(refs: Refs): Base | undefined {
  try {
    return findBase(refs, PEEKED_REMOTE);
  } catch {
    return undefined;
  }
}

/** The board of a repository that is known only by its ledger and the tips of its branches. */
export function peekedBoard({ ledger, refs }: Peeked): Board {
  const others = ledger ?? { records: [], unreadable: [], failures: [] };
  const acks = others.records.filter((record) => record.kind === 'ack');
  const rows = teamRows(others.records, acksInForce(acks), refs, PEEKED_REMOTE);
  const base = baseIfAny(refs);
  for (const session of rows.sessions) if (base && session.head === base.remote) markLanded(session);
  return assemble(
    others,
    { ...rows, markers: withoutPushed(rows.markers, refs) },
    {
      acks,
      unknown: ledger ? [] : ['This repository has no ledger. The first `git gate sync` in a clone shares one.'],
      warnings: [],
      base: base?.branch ?? null,
      fetchedAt: Date.now(),
    },
  );
}
