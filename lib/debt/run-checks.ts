import type { Context, Scene } from '../checks/check.ts';
import { loadConfig } from '../config/load-config.ts';
import { findLeftovers, type Leftover } from '../evidence/whose-process.ts';
import { quietSpells, sortChanges } from '../evidence/whose-file.ts';
import { type Presence, requireFullView } from '../evidence/presence.ts';
import { isMachineWide, runSuite, type SuiteResult, unknownFinding } from '../checks/suite.ts';
import { readRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { readStatus } from '../git/status.ts';
import { mapLimited, once } from '../host/async.ts';
import { messageOf } from '../host/errors.ts';
import { plain, shellWord } from '../host/text.ts';
import { locate, placeOf } from '../store/identity.ts';
import { type OwnSession, type Place, type Position, worksIn } from '../store/schemas.ts';
import { getOwn, unsettledMarkers } from '../store/records.ts';
import { type Look, positionOf } from '../config/workspace.ts';
import { worktreesLeft } from '../session/made-worktrees.ts';

export interface Inspection extends SuiteResult {
  place: Place;
  position?: Position;
  /** When each quiet spell began that no longer explains any change. */
  spentSpells?: number[];
}

/** What the suite found, before any of it is written. */
export interface Survey {
  startedAt: number;
  presences: Presence[];
  /** The session that asked, whose own changes count. */
  viewer?: OwnSession;
  here: Inspection;
  elsewhere: Inspection[];
  removed: Place[];
  /** The machine-wide checks that ran here, whose findings leave every other marker. */
  machineWide: Set<string>;
  /** Absent if the process table could not be read in full. */
  leftovers?: Leftover[];
}

/** Debt in other worktrees may have been cleared by hand. This many are looked at again, the longest unchecked first. */
const RECHECKS = 6;

function otherPlaces({ store, place: here }: Look, presences: Presence[], also: Place[]): Place[] {
  const unsettled = presences
    .filter(({ present }) => !present)
    .flatMap(({ session }) => [session.place, ...(session.former ?? [])]);
  const indebted = unsettledMarkers(store)
    .filter(({ id }) => id !== here.id)
    .sort((a, b) => Number(b.stale ?? false) - Number(a.stale ?? false) || a.checkedAt - b.checkedAt)
    .slice(0, RECHECKS)
    .map(({ place }) => place);
  return [...new Map([...also, ...unsettled, ...indebted].map((place) => [place.id, place])).values()].filter(
    ({ id }) => id !== here.id,
  );
}

function unseen(place: Place, cause: string, remedy: string): Inspection {
  return { place, findings: [unknownFinding('uncommitted', [cause], remedy)], notices: [] };
}

/** Runs the suite here, wherever a session is unsettled, and where debt was left before. Writes no record. */
export async function survey(
  look: Look,
  presences: Presence[],
  viewer?: OwnSession,
  also: Place[] = [],
): Promise<Survey> {
  const { store } = look;
  const startedAt = Date.now();
  const scene: Scene = { store, presences, leftovers: once(() => findLeftovers(presences)) };
  const known = otherPlaces(look, presences, also).map((place) => ({ place, repo: locate(store.commonDir, place) }));
  const made = await mapLimited(worktreesLeft(store, presences), 1, async (repo) => ({
    place: await placeOf(repo, store.mode !== 'read'),
    repo,
  }));
  const seen = new Set([look.place, ...known.map(({ place }) => place)].map(({ root }) => root));
  const others = [...known, ...made.filter(({ place }) => !seen.has(place.root))];
  const visibleElsewhere = new Set(others.filter(({ repo }) => typeof repo !== 'string').map(({ place }) => place.id));
  const machineWide = new Set(look.config.checks.filter(isMachineWide).map(({ name }) => name));

  const inspect = async (
    { repo, place, config, refs }: Omit<Look, 'store'>,
    done: Set<string>,
  ): Promise<Inspection> => {
    const context: Context = {
      ...scene,
      repo,
      place,
      quiet: quietSpells(getOwn(store, 'marker', place.id)),
      inUse: presences.some(
        ({ present, session }) =>
          present && worksIn(session, place.id) && session.id !== viewer?.id && !session.unlisted,
      ),
      answersFor: ({ session }) =>
        place.id === (visibleElsewhere.has(session.place.id) ? session.place.id : look.place.id),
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
    return { ...result, place, position: positionOf({ refs, config }), spentSpells };
  };

  const inspectOther = async (place: Place, repo: Repo | 'hidden'): Promise<Inspection> => {
    if (repo === 'hidden') {
      const remedy = `If it is gone for good, \`git worktree remove ${shellWord(plain(place.root))}\` forgets it.`;
      return unseen(place, 'the worktree is not visible from here', remedy);
    }
    try {
      const [config, refs, current] = await Promise.all([loadConfig(repo), readRefs(repo), placeOf(repo, false)]);
      return await inspect({ repo, place: current, config, refs }, machineWide);
    } catch (error) {
      return unseen(place, plain(messageOf(error)), 'Run `git gate check` there.');
    }
  };

  const [here, elsewhere, leftovers] = await Promise.all([
    inspect(look, new Set()),
    mapLimited(others, 4, async ({ place, repo }) => (repo === 'removed' ? [] : inspectOther(place, repo))),
    requireFullView(presences)
      .then(scene.leftovers)
      .catch(() => undefined),
  ]);
  const removed = others.filter(({ repo }) => repo === 'removed').map(({ place }) => place);
  return { startedAt, presences, viewer, here, elsewhere: elsewhere.flat(), removed, machineWide, leftovers };
}
