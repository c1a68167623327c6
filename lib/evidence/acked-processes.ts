import { loadConfig } from '../config/load-config.ts';
import type { Refs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { matchAll } from '../host/match-all.ts';
import type { Proc } from '../host/platform.ts';
import { SECOND } from '../host/units.ts';
import { locate } from '../store/identity.ts';
import { listRecords, type Store } from '../store/records.ts';
import { closedAt, type LocalAck } from '../store/schemas.ts';
import { readOthers } from '../store/team-notes.ts';
import { beganAt, type Leftover } from './whose-process.ts';

/** Where the acks are read from. A workspace and a check's context both have this much. */
export interface AckSource {
  store: Store;
  repo: Repo;
  refs: Refs;
  config: { remote: string };
}

type Ack = Pick<LocalAck, 'at' | 'check' | 'marker' | 'reason'>;

/** Whether the ack of `processes` was given for a finding that held this process. */
function wasInFinding(store: Store, { at = Infinity, marker }: Ack, { session }: Leftover): boolean {
  const wasOver = (closedAt(session) ?? Infinity) <= at || session.openedAt > at;
  // The processes of a worktree that is gone are reported in another.
  return (
    wasOver && (marker.id === session.worktree.id || typeof locate(store.commonDir, session.worktree) === 'string')
  );
}

/**
 * The leftovers that an ack in force accepted, each with the reason given. An ack keeps covering them after more have
 * leaked, though the finding that has grown is debt again.
 */
export async function ackedProcesses(source: AckSource, leftovers: Leftover[]): Promise<Map<Proc, string>> {
  const { store, repo, refs, config } = source;
  const { records } = await readOthers(store, refs, config.remote, 'acks');
  const acks = [...records.filter((record) => record.kind === 'ack'), ...listRecords(store, 'ack')].filter(
    ({ marker, until }) => marker.clone === store.clone && until > Date.now(),
  );
  const { checks } = acks.some(({ check }) => check !== 'processes') ? await loadConfig(repo) : { checks: [] };
  const commands = leftovers.map(({ proc }) => proc.command());
  return new Map(
    acks.flatMap((ack) => {
      const pattern = checks.find(({ name }) => name === ack.check)?.settings.process;
      const covered = pattern
        ? matchAll(pattern, commands, SECOND)
        : leftovers.map((leftover) => ack.check === 'processes' && wasInFinding(store, ack, leftover));
      return leftovers
        .filter((leftover, index) => covered[index] && beganAt(leftover) <= (ack.at ?? Infinity))
        .map(({ proc }) => [proc, ack.reason] as const);
    }),
  );
}
