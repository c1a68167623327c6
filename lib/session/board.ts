import { sessionLiveness } from '../checks/presence.ts';
import { mapLimited } from '../host/async.ts';
import type { Liveness } from '../host/liveness.ts';
import { type Ack, acksInForce, unacked } from '../ledger/acks.ts';
import { readOthers, type UnreadableNote } from '../ledger/others.ts';
import { project } from '../ledger/project.ts';
import type { FindingRecord, MarkerRecord, Proposal, SessionRecord } from '../ledger/records.ts';
import { listOwn } from '../ledger/store.ts';
import { asItStands } from './lapse.ts';
import type { Look } from './look.ts';

export interface BoardMarker extends Omit<MarkerRecord, 'branch' | 'findings'> {
  /** This clone's, and this worktree's. */
  own: boolean;
  here: boolean;
  branch: string | null;
  path?: string;
  findings: (FindingRecord & { ack?: Ack })[];
}

export interface BoardSession extends Omit<SessionRecord, 'proposal'> {
  own: boolean;
  proposal: Proposal | null;
  liveness: Liveness;
  reason?: string;
}

export interface Board {
  markers: BoardMarker[];
  sessions: BoardSession[];
  unreadable: UnreadableNote[];
  failures: string[];
}

export async function readBoard(look: Look): Promise<Board> {
  const { store, refs, config, place } = look;
  const { records, unreadable, failures } = await readOthers(store, refs, config.remote, 'all');
  const acks = acksInForce([...records, ...listOwn(store, 'ack')]);

  const boardMarker = (marker: MarkerRecord, path?: string): BoardMarker => ({
    ...marker,
    own: marker.clone === store.clone,
    here: marker.clone === store.clone && marker.id === place.id,
    branch: marker.branch ?? null,
    path,
    state: unacked(marker.findings, acks).length > 0 ? 'debt' : 'ok',
    findings: marker.findings.map((finding) => ({ ...finding, ack: acks.get(finding.stamp) })),
  });
  const ownMarkers = listOwn(store, 'marker').map((marker) =>
    boardMarker(project(marker, store.clone, true) as MarkerRecord, marker.place.root),
  );
  const ownSessions = await mapLimited(
    listOwn(store, 'session').filter(({ unlisted }) => !unlisted),
    4,
    async (stored): Promise<BoardSession> => {
      const liveness = await sessionLiveness(stored);
      const session = await asItStands(look, stored, liveness);
      const record = project(session, store.clone, true) as SessionRecord;
      return { ...record, own: true, proposal: record.proposal ?? null, liveness, reason: session.declaration?.reason };
    },
  );

  return {
    markers: [
      ...ownMarkers,
      ...records.flatMap((record) => (record.kind === 'marker' ? boardMarker(record) : [])),
    ].filter(({ retired }) => !retired),
    sessions: [
      ...ownSessions,
      ...records.flatMap((record): BoardSession[] =>
        record.kind === 'session'
          ? [{ ...record, own: false, proposal: record.proposal ?? null, liveness: record.ended ? 'gone' : 'unknown' }]
          : [],
      ),
    ],
    unreadable,
    failures,
  };
}
