import { LEDGER_REF, type Refs, readRefs, remoteTip } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { type Acks, acksInForce } from '../ledger/acks.ts';
import type { MarkerRecord } from '../ledger/records.ts';
import { worktreeOf } from '../store/identity.ts';
import { checkNotes } from '../store/reconcile.ts';
import { listRecords, type Store } from '../store/records.ts';
import type { Position, Worktree } from '../store/schemas.ts';
import { readOthers } from '../store/team-notes.ts';
import { type Config, loadConfig } from './load-config.ts';

/** A worktree with its settings and refs, read once for a whole command. */
export interface Workspace {
  store: Store;
  repo: Repo;
  worktree: Worktree;
  config: Config;
  refs: Refs;
}

/** Also repairs the ledger if anything has disturbed it. */
export async function openWorkspace(store: Store, repo: Repo): Promise<Workspace> {
  const [config, refs, worktree] = await Promise.all([
    loadConfig(repo, store),
    readRefs(repo),
    worktreeOf(store, repo),
  ]);
  await checkNotes(store, refs.tips.get(LEDGER_REF), config.detail);
  return { store, repo, worktree, config, refs };
}

export function requireWorktree({ config, repo }: Workspace): void {
  if (config.bare) throw new Error(`${repo.root} is a bare repository. Run this in one of its worktrees.`);
}

export function positionOf({ refs, config }: Pick<Workspace, 'refs' | 'config'>): Position {
  const { branch, head } = refs;
  return { branch, head, branchShared: branch !== undefined && remoteTip(refs, config.remote, branch) !== undefined };
}

export interface TeamDebt {
  acks: Acks;
  /** Other clones' markers that have findings, acked or not. */
  markers: MarkerRecord[];
}

export async function readAcks({ store, refs, config }: Workspace): Promise<Acks> {
  const { records } = await readOthers(store, refs, config.remote, 'acks');
  return acksInForce([...records, ...listRecords(store, 'ack')]);
}

export async function readTeamDebt({ store, refs, config }: Workspace): Promise<TeamDebt> {
  const { records } = await readOthers(store, refs, config.remote, 'debt');
  return {
    acks: acksInForce([...records, ...listRecords(store, 'ack')]),
    markers: records.filter((record) => record.kind === 'marker'),
  };
}
