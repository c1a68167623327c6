import type { CheckContext, Scene } from '../checks/check.ts';
import { isMachineWide, runSuite, type SuiteResult, unknownFinding } from '../checks/suite.ts';
import { loadConfig } from '../config/load-config.ts';
import { positionOf, type Workspace } from '../config/workspace.ts';
import { type Presence, requireFullView } from '../evidence/presence.ts';
import { quietSpells, sortChanges } from '../evidence/whose-file.ts';
import { findLeftovers, type Leftover } from '../evidence/whose-process.ts';
import { readRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { readStatus } from '../git/status.ts';
import { mapLimited, once } from '../host/async.ts';
import { messageOf } from '../host/errors.ts';
import { plain, shellWord } from '../host/text.ts';
import { worktreesLeft } from '../session/made-worktrees.ts';
import { locate, worktreeOf } from '../store/identity.ts';
import { readRecord, unsettledMarkers } from '../store/records.ts';
import { type Position, type Session, type Worktree, worksIn } from '../store/schemas.ts';

export interface Inspection extends SuiteResult {
  worktree: Worktree;
  position?: Position;
  /** When each quiet spell began that no longer explains any change. */
  spentSpells?: number[];
}

/** What the suite found, before any of it is written. */
export interface Survey {
  startedAt: number;
  presences: Presence[];
  /** The session that asked, whose own changes count. */
  viewer?: Session;
  here: Inspection;
  elsewhere: Inspection[];
  removed: Worktree[];
  /** The machine-wide checks that ran here, whose findings leave every other marker. */
  machineWide: Set<string>;
  /** Absent if the process table could not be read in full. */
  leftovers?: Leftover[];
}

/** Debt in other worktrees may have been cleared by hand. This many are looked at again, the longest unchecked first. */
const RECHECKS = 6;

function otherPlaces({ store, worktree: here }: Workspace, presences: Presence[], also: Worktree[]): Worktree[] {
  const unsettled = presences
    .filter(({ present }) => !present)
    .flatMap(({ session }) => [session.worktree, ...(session.former ?? [])]);
  const indebted = unsettledMarkers(store)
    .filter(({ id }) => id !== here.id)
    .sort((a, b) => Number(b.stale ?? false) - Number(a.stale ?? false) || a.checkedAt - b.checkedAt)
    .slice(0, RECHECKS)
    .map(({ worktree }) => worktree);
  return [...new Map([...also, ...unsettled, ...indebted].map((worktree) => [worktree.id, worktree])).values()].filter(
    ({ id }) => id !== here.id,
  );
}

function unseen(worktree: Worktree, cause: string, remedy: string): Inspection {
  return { worktree, findings: [unknownFinding('uncommitted', [cause], remedy)], notices: [] };
}

/** Runs the suite here, wherever a session is unsettled, and where debt was left before. Writes no record. */
export async function survey(
  workspace: Workspace,
  presences: Presence[],
  viewer?: Session,
  also: Worktree[] = [],
): Promise<Survey> {
  const { store } = workspace;
  const startedAt = Date.now();
  const scene: Scene = { store, presences, leftovers: once(() => findLeftovers(presences)) };
  const known = otherPlaces(workspace, presences, also).map((worktree) => ({
    worktree,
    repo: locate(store.commonDir, worktree),
  }));
  const made = await mapLimited(worktreesLeft(store, presences), 1, async (repo) => ({
    worktree: await worktreeOf(repo, store.mode !== 'read'),
    repo,
  }));
  const seen = new Set([workspace.worktree, ...known.map(({ worktree }) => worktree)].map(({ root }) => root));
  const others = [...known, ...made.filter(({ worktree }) => !seen.has(worktree.root))];
  const visibleElsewhere = new Set(
    others.filter(({ repo }) => typeof repo !== 'string').map(({ worktree }) => worktree.id),
  );
  const machineWide = new Set(workspace.config.checks.filter(isMachineWide).map(({ name }) => name));

  const inspect = async (
    { repo, worktree, config, refs }: Omit<Workspace, 'store'>,
    done: Set<string>,
  ): Promise<Inspection> => {
    const context: CheckContext = {
      ...scene,
      repo,
      worktree,
      quiet: quietSpells(readRecord(store, 'marker', worktree.id)),
      inUse: presences.some(
        ({ present, session }) =>
          present && worksIn(session, worktree.id) && session.id !== viewer?.id && !session.unlisted,
      ),
      answersFor: ({ session }) =>
        worktree.id === (visibleElsewhere.has(session.worktree.id) ? session.worktree.id : workspace.worktree.id),
      status: once(() => readStatus(repo)),
      refs,
      config,
    };
    // Started first, so that git works while the process table is read.
    const changes = context.status().then(
      ({ changes }) => changes,
      () => undefined,
    );
    const result = await runSuite(context, config, done);
    const known =
      context.quiet.length > 0 && !result.findings.some(({ unknown }) => unknown) ? await changes : undefined;
    const inUse = known && (await sortChanges(repo, known, context.quiet)).spellsInUse;
    const spentSpells =
      inUse && context.quiet.filter((spell) => spell[1] !== Infinity && !inUse.has(spell)).map(([from]) => from);
    return { ...result, worktree, position: positionOf({ refs, config }), spentSpells };
  };

  const inspectOther = async (worktree: Worktree, repo: Repo | 'hidden'): Promise<Inspection> => {
    if (repo === 'hidden') {
      const remedy = `If it is gone for good, \`git worktree remove ${shellWord(plain(worktree.root))}\` forgets it.`;
      return unseen(worktree, 'the worktree is not visible from here', remedy);
    }
    try {
      const [config, refs, current] = await Promise.all([loadConfig(repo), readRefs(repo), worktreeOf(repo, false)]);
      return await inspect({ repo, worktree: current, config, refs }, machineWide);
    } catch (error) {
      return unseen(worktree, plain(messageOf(error)), 'Run `git gate check` there.');
    }
  };

  const [here, elsewhere, leftovers] = await Promise.all([
    inspect(workspace, new Set()),
    mapLimited(others, 4, async ({ worktree, repo }) => (repo === 'removed' ? [] : inspectOther(worktree, repo))),
    requireFullView(presences)
      .then(scene.leftovers)
      .catch(() => undefined),
  ]);
  const removed = others.filter(({ repo }) => repo === 'removed').map(({ worktree }) => worktree);
  return { startedAt, presences, viewer, here, elsewhere: elsewhere.flat(), removed, machineWide, leftovers };
}
