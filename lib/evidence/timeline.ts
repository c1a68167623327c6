import { isLinked, isVisible, linkedWorktrees, type Repo, repoAt } from '../git/repo.ts';
import { once } from '../host/async.ts';
import { memo } from '../host/memo.ts';
import { birthOf, knownWorktreeId } from '../store/identity.ts';
import { readRecord, type Store } from '../store/records.ts';
import { type Activity, closedAt, isOpen, type Session } from '../store/schemas.ts';
import { advance, showsCalls, type Work, workAt } from './activity.ts';
import type { Presence } from './presence.ts';
import { deferredSightings } from './sightings.ts';
import { beganAt, isDebt, type Leftover } from './whose-process.ts';

// The one answer to "whose is this?", for anything that can be dated. A thing is a session's if it appeared or changed
// while that session was working, where it was working. If no session was, it is a person's.

export interface Owner {
  session: Session;
  /** Another session is still at work on it, so it is nobody's debt yet. */
  inUse: boolean;
  /** Only a job that the session started was running, or its hooks went unrecorded. */
  unsure: boolean;
}

export interface Worker extends Owner {
  work: Work;
}

export interface Timeline {
  /**
   * Whose a thing of this time is, or nothing for a person's. With `repo`, only sessions that worked there count.
   * Of several that were working, it goes to one that named `path`, or else to the one that began last.
   */
  whose(time: number, repo?: Repo, path?: string): Owner | undefined;
  /** The same for a time that is known only to lie in this span. */
  whoseWithin(from: number, to: number, repo?: Repo): Owner | undefined;
  /** Every session that may have been working at this time, anywhere, the likeliest first. */
  workersAt(time: number): Worker[];
  /** What the session did, with the hooks that its record has yet to take in. */
  activityOf(session: Session): Activity;
  /** Nothing that is older than this is a session's. */
  beganAt(): number;
  /** The session whose edit tool named this absolute path, at any time. */
  editorOf(path: string): Owner | undefined;
  /** Whether the session started in this worktree, moved to it or made it. */
  holds(session: Session, repo: Repo): boolean;
  /** The worktrees that the session made, or that its tool calls named. */
  reachedBy(session: Session): Repo[];
}

export interface Witnesses {
  presences: Presence[];
  /** The session that asks. What is its own is its debt, and not in use. */
  viewer?: Session;
  leftovers?: Leftover[];
}

interface Line {
  owner: Omit<Owner, 'unsure'>;
  activity: Activity;
  hasCalls: boolean;
}

const doubtOf = ({ unsure, mayBeThinking }: Work): number => (unsure ? 2 : mayBeThinking ? 1 : 0);

/** When the processes that a session left were running, given those that still are. */
export function withLeftovers(activity: Activity, leftovers: Leftover[], id: string): Activity {
  const starts = leftovers.filter((left) => left.session.id === id && isDebt(left)).map(beganAt);
  if (starts.length === 0) return activity;
  return { ...activity, leftRunning: { from: Math.min(...starts, activity.leftRunning?.from ?? Infinity) } };
}

/**
 * Whether a thing that lies in no worktree, such as a temp entry, falls to this finished session. Any of the likeliest
 * candidates may have made it, so it is in use while one of them goes on, and then falls to the one that finished last.
 */
export function fallsTo(session: Session, candidates: Worker[], presences: Presence[]): boolean {
  const least = Math.min(...candidates.map(({ work }) => doubtOf(work)));
  const workers = candidates.filter(({ work }) => doubtOf(work) === least);
  const endOf = (one: Session): number => closedAt(one) ?? Infinity;
  const outlasts = ({ session: other }: Owner): boolean =>
    endOf(other) > endOf(session) || presences.some((seen) => seen.session.id === other.id && !seen.finished);
  const others = workers.filter((worker) => worker.session.id !== session.id);
  return others.length < workers.length && !others.some(outlasts);
}

export function timelineOf(store: Store, { presences, viewer, leftovers = [] }: Witnesses): Timeline {
  // A run whose agent has hooks leaves the dating to that agent's session.
  const listed = presences.filter(({ session }) => !session.unlisted);
  const replay = ({ session: seen, finished, present }: Presence): Line => {
    // Deferred hooks are read first. If another process takes them in meanwhile, the record then has them.
    const { sightings } = deferredSightings(store, seen);
    const session = readRecord(store, 'session', seen.id) ?? seen;
    const isTakenIn = session.activity.marks.at(-1)?.at !== seen.activity.marks.at(-1)?.at;
    const pending = isTakenIn ? deferredSightings(store, session).sightings : sightings;
    const death = finished && isOpen(session) ? [{ kind: 'death', at: Infinity }] : [];
    const activity = withLeftovers([...pending, ...death].reduce(advance, session.activity), leftovers, session.id);
    return {
      owner: { session, inUse: present && session.id !== viewer?.id },
      activity,
      hasCalls: showsCalls(activity),
    };
  };
  // A session that has left nothing asks about no other, and then no other's deferred hooks are read.
  const replayed = memo<Line>();
  const lineOf = (presence: Presence): Line => replayed(presence.session.id, () => replay(presence));
  const lines = once(() => listed.map(lineOf));

  const working = memo<(Line & { work: Work })[]>();
  const workingAt = (time: number): (Line & { work: Work })[] =>
    working(String(time), () =>
      lines()
        .flatMap((line) => [workAt(line.activity, time, line.hasCalls) ?? []].flat().map((work) => ({ ...line, work })))
        .sort((a, b) => doubtOf(a.work) - doubtOf(b.work) || b.work.at - a.work.at),
    );

  const holders = memo<Session[]>();
  const holdersOf = (repo: Repo): Session[] =>
    holders(repo.gitDir, () => {
      const id = knownWorktreeId(repo);
      const started = listed
        .map(({ session }) => session)
        .filter(({ worktree, former = [] }) => [worktree, ...former].some((other) => other.id === id));
      // A session answers for a worktree that it made, until another session starts there.
      const isUnclaimed =
        isLinked(repo) && started.length === 0 && !(id && readRecord(store, 'marker', id)?.lastSession);
      const makers = isUnclaimed ? workingAt(birthOf(repo)) : [];
      const maker = makers.find(({ work }) => work.in?.includes(repo.root)) ?? makers.find(({ work }) => !work.unsure);
      return maker ? [maker.owner.session] : started;
    });
  const holds: Timeline['holds'] = (session, repo) => holdersOf(repo).some(({ id }) => id === session.id);

  const whose: Timeline['whose'] = (time, repo, path = '') => {
    const here = workingAt(time).filter(
      ({ owner, work }) => !repo || work.in?.includes(repo.root) || holds(owner.session, repo),
    );
    const line = here.find(({ activity }) => activity.edited?.includes(path)) ?? here[0];
    return line && { ...line.owner, unsure: line.work.unsure };
  };
  const activityOf: Timeline['activityOf'] = ({ id }) => {
    const presence = listed.find(({ session }) => session.id === id);
    return presence ? lineOf(presence).activity : { marks: [] };
  };

  return {
    holds,
    whose,
    activityOf,
    whoseWithin(from, to, repo) {
      const changes = lines().flatMap(({ activity }) => activity.marks.filter(({ at }) => at > from && at < to));
      const owners = [from, ...changes.map(({ at }) => at), to].map((time) => whose(time, repo));
      const owner = owners.find(Boolean);
      const isSure = owners.every((other) => other && !other.unsure && other.session.id === owner?.session.id);
      return owner && { ...owner, unsure: !isSure };
    },
    workersAt: (time) => workingAt(time).map(({ owner, work }) => ({ ...owner, unsure: work.unsure, work })),
    beganAt: () =>
      Math.min(
        ...listed.map(({ session }) => (session.activity.marks[0] ?? activityOf(session).marks[0])?.at ?? Infinity),
      ),
    editorOf(path) {
      const line = lines().find(({ activity }) => activity.edited?.includes(path));
      return line && { ...line.owner, unsure: false };
    },
    reachedBy(session) {
      const { marks } = activityOf(session);
      const named = [...new Set(marks.flatMap((mark) => mark.in ?? []))].flatMap((root) => repoAt(root) ?? []);
      const began = marks[0]?.at ?? Infinity;
      const made = linkedWorktrees(store.commonDir, began).filter(
        (repo) => birthOf(repo) >= began && holds(session, repo) && isVisible(repo),
      );
      return [...named.filter(({ commonDir }) => commonDir === store.commonDir), ...made];
    },
  };
}
