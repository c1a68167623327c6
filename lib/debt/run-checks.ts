import type { CheckContext } from '../checks/check.ts';
import { isMachineWide, runSuite, type SuiteResult, unknownFinding } from '../checks/suite.ts';
import { loadConfig } from '../config/load-config.ts';
import { positionOf, type Workspace } from '../config/workspace.ts';
import { type Presence, requireViewOfLeftovers } from '../evidence/presence.ts';
import { timelineOf } from '../evidence/timeline.ts';
import { splitByContainers } from '../evidence/whose-container.ts';
import { findLeftovers, type Leftover } from '../evidence/whose-process.ts';
import type { Written } from '../evidence/whose-space.ts';
import { readRefs } from '../git/refs.ts';
import { needsRepair, type Repo } from '../git/repo.ts';
import type { Status } from '../git/status.ts';
import { mapLimited, once } from '../host/async.ts';
import { messageOf } from '../host/errors.ts';
import { plain, shellWord } from '../host/text.ts';
import { trace } from '../host/trace.ts';
import { locate, worktreeOf } from '../store/identity.ts';
import { unsettledMarkers } from '../store/records.ts';
import { closedAt, type Position, type Session, type Worktree } from '../store/schemas.ts';

/** What the checks found in one worktree. */
export interface WorktreeResult extends SuiteResult {
  worktree: Worktree;
  position?: Position;
  owedBy: string[];
  expires?: number;
  written?: Written[];
}

export interface CheckOrder {
  presences: Presence[];
  /** The finished sessions to account for. Their worktrees are checked too. */
  finished: Session[];
  /** The session that asks, whose own changes count. */
  viewer?: Session;
  /** Whether to look again where debt was left before. */
  recheck: boolean;
  status(repo: Repo): Promise<Status>;
}

/** What the checks found, before any of it is written. */
export interface CheckResults {
  startedAt: number;
  viewer?: Session;
  here: WorktreeResult;
  elsewhere: WorktreeResult[];
  removed: Worktree[];
  /** The machine-wide checks that ran here, whose findings leave every other marker. */
  machineWide: Set<string>;
  /** Absent if the process table could not be read in full. */
  leftovers?: Leftover[];
  /** For each session that is to be closed, the other worktrees that it made. */
  made: Map<string, Worktree[]>;
}

/** Debt in other worktrees may have been cleared by hand. This many are looked at again, the longest unchecked first. */
const RECHECKS = 6;

function toRecheck({ store, worktree: here }: Workspace): Worktree[] {
  const markers = unsettledMarkers(store).filter(({ id }) => id !== here.id);
  // Pids go out of date by themselves, and a stale marker says nothing.
  const urgent = markers.filter(({ stale, findings }) => stale || findings.some(({ check }) => check === 'processes'));
  const oldest = markers.sort((a, b) => a.checkedAt - b.checkedAt).slice(0, RECHECKS);
  return [...urgent, ...oldest].map(({ worktree }) => worktree);
}

function unseen(worktree: Worktree, cause: string, remedy: string): WorktreeResult {
  return { worktree, findings: [unknownFinding('uncommitted', [cause], remedy)], notices: [], owedBy: [] };
}

/** Runs the checks here, wherever the finished sessions worked, and where debt was left before. Writes no record. */
export async function runChecks(workspace: Workspace, order: CheckOrder): Promise<CheckResults> {
  const { store } = workspace;
  const { presences, finished, viewer } = order;
  const startedAt = Date.now();
  // Started first, so that git works while the process table is read.
  order.status(workspace.repo).catch(() => {});
  const found = once(() => findLeftovers(presences).then(splitByContainers));
  const leftovers = async (): Promise<Leftover[]> => (await found()).leftovers;
  const inContainers = (): Promise<Leftover[]> =>
    found().then(
      ({ inContainers }) => inContainers,
      () => [],
    );
  const seen = await requireViewOfLeftovers(presences)
    .then(leftovers)
    .catch(() => undefined);
  const timeline = timelineOf(store, { presences, viewer, leftovers: seen });

  const made = new Map<string, Worktree[]>();
  // A resumed session may have left something where it worked before.
  const wanted = order.recheck ? [...toRecheck(workspace), ...(viewer?.former ?? [])] : [];
  for (const session of finished) {
    const isClosed = closedAt(session) !== undefined;
    if (!isClosed || seen?.some((left) => left.session.id === session.id)) wanted.push(session.worktree);
    if (isClosed) continue;
    wanted.push(...(session.former ?? []));
    for (const repo of timeline.reachedBy(session)) {
      const isMade = timeline.holds(session, repo);
      const worktree = await worktreeOf(store, repo);
      wanted.push(worktree);
      if (isMade) made.set(session.id, [...(made.get(session.id) ?? []), worktree]);
    }
  }
  const others = [...new Map(wanted.map((worktree) => [worktree.id, worktree])).values()]
    .filter(({ id }) => id !== workspace.worktree.id)
    .map((worktree) => ({ worktree, repo: locate(store.commonDir, worktree) }));
  const machineWide = new Set(workspace.config.checks.filter(isMachineWide).map(({ name }) => name));

  const check = async ({ repo, worktree, config, refs }: Workspace, done: Set<string>): Promise<WorktreeResult> => {
    const owedBy = new Set<string>();
    let expires: number | undefined;
    let written: Written[] | undefined;
    const context: CheckContext = {
      ...{ store, presences, repo, worktree, refs, config, leftovers, inContainers },
      status: () => order.status(repo),
      timeline: async () => timeline,
      // It goes on the marker of its session's worktree, or on this one if that worktree is gone.
      answersFor: ({ session }) =>
        worktree.id ===
        (typeof locate(store.commonDir, session.worktree) === 'object' ? session : workspace).worktree.id,
      inUse: presences.some(
        ({ present, session }) => present && session.id !== viewer?.id && timeline.holds(session, repo),
      ),
      owedBy: (id) => void owedBy.add(id),
      expiresAt(time) {
        expires = Math.min(time, expires ?? Number.MAX_SAFE_INTEGER);
      },
      remember(files) {
        written = files;
      },
    };
    const result = await runSuite(context, config, done);
    trace('checks', `${repo.root}: ${result.findings.map(({ summary }) => summary).join('; ') || 'no debt'}`);
    return { ...result, worktree, position: positionOf({ refs, config }), owedBy: [...owedBy], expires, written };
  };

  const checkOther = async (known: Worktree, repo: Repo | 'hidden'): Promise<WorktreeResult> => {
    if (repo === 'hidden' && needsRepair(known.root))
      return unseen(known, 'the clone was moved', 'Run `git worktree repair`.');
    if (repo === 'hidden') {
      const remedy = `If the user says that it is gone for good, \`git worktree remove ${shellWord(plain(known.root))}\` forgets it.`;
      return unseen(known, 'the worktree is not visible from here', remedy);
    }
    try {
      const [config, refs, worktree] = await Promise.all([
        loadConfig(repo, store),
        readRefs(repo),
        worktreeOf(store, repo),
      ]);
      return await check({ store, repo, worktree, config, refs }, machineWide);
    } catch (error) {
      return unseen(known, plain(messageOf(error)), 'Run `git gate check` there.');
    }
  };

  const [here, elsewhere] = await Promise.all([
    check(workspace, new Set()),
    mapLimited(others, 4, async ({ worktree, repo }) => (repo === 'removed' ? [] : checkOther(worktree, repo))),
  ]);
  const removed = others.filter(({ repo }) => repo === 'removed').map(({ worktree }) => worktree);
  return { startedAt, viewer, here, elsewhere: elsewhere.flat(), removed, machineWide, leftovers: seen, made };
}
