import { dismiss } from '../board/dismissals.ts';
import type { Board } from '../board/types.ts';
import type { Workspace } from '../config/workspace.ts';
import type { Leftover } from '../evidence/whose-process.ts';
import { apply } from '../session/dispatch.ts';
import { carryOut as carryOutEffects } from '../session/effects.ts';
import { listRecords, readRecord, type Store } from '../store/records.ts';
import { transact } from '../store/transaction.ts';
import { refreshMarkers, settleSweep } from '../sweep/after-sweep.ts';
import { carryOut, type Result } from '../sweep/carry-out.ts';
import { cleanUp, planProcesses } from '../sweep/clean-sessions.ts';
import type { SweepContext } from '../sweep/context.ts';
import { type DropDecision, planDrop } from '../sweep/drop.ts';
import type { Rescue } from '../sweep/rescues.ts';
import { planContainers } from '../sweep/stop-containers.ts';
import { type DropTarget, dropTarget } from './drop-targets.ts';

// `drop`: ends what a session left running, moves its worktree and branch into a rescue, and clears its row.

export interface Dropping extends DropTarget {
  decision?: DropDecision;
  /** What `clean` would end for its sessions. */
  processes: Leftover[];
  /** The names of the containers that `clean` would stop. */
  containers: string[];
  /** Once it is carried out: what became of its worktree or branch. */
  result?: Result;
}

export interface PutAwayPlan {
  context: SweepContext;
  droppings: Dropping[];
}

const idsOf = (targets: DropTarget[]): string[] => targets.flatMap(({ sessions }) => sessions.map(({ id }) => id));

const keyOf = ({ droppable, sessions, theirs }: DropTarget): string =>
  JSON.stringify(droppable ?? [...sessions, ...theirs].map(({ id }) => id));

/** It writes nothing. A name that is unknown or ambiguous refuses them all. */
export async function planPutAway(workspace: Workspace, board: Board, names: string[]): Promise<PutAwayPlan> {
  const named = await Promise.all(names.map((name) => dropTarget(workspace, board, name)));
  const targets = [...new Map(named.map((target) => [keyOf(target), target])).values()];
  const allowed = targets.filter(({ refusal }) => !refusal);
  const sessions = idsOf(allowed);
  const leftovers = sessions.length > 0 ? (await planProcesses(workspace, { sessions })).end : [];
  const { stop } = await planContainers(workspace, sessions);
  const withFiles = allowed.filter(({ droppable }) => droppable);
  const { context, decisions } = await planDrop(
    workspace,
    withFiles.flatMap(({ droppable }) => droppable ?? []),
    leftovers.map(({ proc }) => proc.pid),
  );
  const droppings = targets.map((target): Dropping => {
    const decision = decisions[withFiles.indexOf(target)];
    const refusal = target.refusal ?? (decision?.action === 'keep' ? decision.reason : undefined);
    const isTheirs = ({ session }: Pick<Leftover, 'session'>): boolean => idsOf([target]).includes(session.id);
    const processes = refusal ? [] : leftovers.filter(isTheirs);
    const containers = refusal
      ? []
      : stop.filter(({ owner }) => isTheirs(owner)).map(({ container }) => container.name);
    return { ...target, decision, refusal, processes, containers };
  });
  return { context, droppings };
}

async function markDropped(store: Store, ids: string[], at: number | undefined): Promise<void> {
  const steps = await transact(store, (transaction) =>
    ids.map((id) => apply(transaction, id, { kind: 'dropped', at })),
  );
  await carryOutEffects(store, steps);
}

/** A row is cleared only once its worktree or branch is in a rescue. One that had to stay comes back with a `refusal`. */
export async function putAway(workspace: Workspace, { context, droppings }: PutAwayPlan): Promise<Dropping[]> {
  const { store } = workspace;
  const allowed = droppings.filter(({ refusal }) => !refusal);
  if (idsOf(allowed).length > 0) await cleanUp(workspace, idsOf(allowed));
  const doomed = allowed.flatMap(({ decision }) => decision ?? []);
  const results = await carryOut({ ...context, store }, doomed);
  const outcomes = droppings.map((dropping): Dropping => {
    const result = dropping.decision && results[doomed.indexOf(dropping.decision)];
    return result ? { ...dropping, result, refusal: result.removal ? undefined : result.reason } : dropping;
  });

  const done = outcomes.filter(({ refusal }) => !refusal);
  const theirs = done.flatMap((dropping) => dropping.theirs);
  if (theirs.length > 0) await dismiss(workspace, theirs);
  await markDropped(store, idsOf(done), Date.now());
  await settleSweep(workspace, results, idsOf(allowed).length > 0);
  return outcomes;
}

/** After `restore`, the sessions that were dropped with that worktree or branch are back on the board, with their debt. */
export async function bringRowsBack(workspace: Workspace, rescue: Rescue): Promise<void> {
  const { store } = workspace;
  const { head, at } = rescue;
  const since = listRecords(store, 'session').filter(
    ({ dropped = 0, started, worktree, branch }) =>
      started < at && at <= dropped && (rescue.root ? worktree.name === rescue.gitName : branch === head.branch),
  );
  // Another branch of that worktree may have been dropped later, by itself.
  const first = Math.min(...since.map(({ dropped = 0 }) => dropped));
  const ids = since.filter(({ dropped, branch }) => dropped === first || branch === head.branch).map(({ id }) => id);
  // A worktree that a session made and never moved to has debt and no row.
  const hadMarker = rescue.root && readRecord(store, 'marker', workspace.worktree.id);
  if (ids.length === 0 && !hadMarker) return;
  await markDropped(store, ids, undefined);
  await refreshMarkers(workspace);
}
