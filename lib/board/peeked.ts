import { type Base, findBase } from '../git/base.ts';
import { type Refs, remoteTip } from '../git/refs.ts';
import { acksInForce } from '../ledger/acks.ts';
import { PEEKED_REMOTE, type Peeked } from '../sharing/peek/fetch.ts';
import { assemble } from './assemble.ts';
import { settleDismissed } from './dismissals.ts';
import { withoutPushed } from './marker.ts';
import { markLanded } from './session-row.ts';
import { teamOf, teamRows } from './team-rows.ts';
import type { Board } from './types.ts';

function baseIfAny(refs: Refs): Base | undefined {
  try {
    return findBase(refs, { remote: PEEKED_REMOTE });
  } catch {
    return undefined;
  }
}

/** The board of a repository that is known only by its ledger and the tips of its branches. */
export function peekedBoard({ ledger, refs }: Peeked): Board {
  const base = baseIfAny(refs);
  const remote = { name: PEEKED_REMOTE, refs, base: base?.branch ?? null };
  const team = teamOf(ledger ?? { records: [], unreadable: [], failures: [] }, remote);
  // The server listed its branches together with the ledger's tip, so no note is newer than that list.
  const rows = teamRows(team, acksInForce(team.acks), (branch) => !remoteTip(refs, PEEKED_REMOTE, branch));
  settleDismissed(rows.sessions, team.acks);
  for (const session of rows.sessions) if (base && session.head === base.remote) markLanded(session);
  return assemble(
    team,
    { ...rows, markers: withoutPushed(rows.markers, refs) },
    {
      acks: team.acks,
      unknown: ledger ? [] : ['Nobody has shared their sessions here. The first `git gate sync` in a clone does.'],
      warnings: [],
      base: remote.base,
      fetchedAt: Date.now(),
    },
  );
}
