import { acksInForce } from '../../ledger/acks.ts';
import type { Peeked } from '../../ledger/peek/fetch.ts';
import { assemble } from './assemble.ts';
import { markLanded, teamRows } from './team.ts';
import type { Board } from './types.ts';

/** The board of a repository that is known only by its ledger and the tips of its branches. */
export function peekedBoard({ ledger, branches, defaultBranch }: Peeked): Board {
  const others = ledger ?? { records: [], unreadable: [], failures: [] };
  const acks = others.records.filter((record) => record.kind === 'ack');
  const rows = teamRows(others.records, acksInForce(acks), { tip: (branch) => branches.get(branch), complete: true });
  const baseTip = defaultBranch && branches.get(defaultBranch);
  for (const session of rows.sessions) if (baseTip && session.head === baseTip) markLanded(session);
  return assemble(others, rows, {
    acks,
    unknown: ledger ? [] : ['This repository has no ledger. The first `git gate sync` in a clone shares one.'],
    warnings: [],
    base: defaultBranch ?? null,
    fetchedAt: Date.now(),
  });
}
