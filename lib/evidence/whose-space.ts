import { existsSync, readdirSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { findRepo, repoAt } from '../git/repo.ts';
import { tryGit } from '../git/run.ts';
import { breathe } from '../host/async.ts';
import { attempt } from '../host/errors.ts';
import { isWithin } from '../host/files.ts';
import { groupBy } from '../host/groups.ts';
import { memo } from '../host/memo.ts';
import { PACKAGE_DIRECTORIES } from '../host/package-directories.ts';
import { platform } from '../host/processes.ts';
import { childOf, type RawPath, statOf, under } from '../host/tree.ts';
import type { Activity, Marker, Session } from '../store/schemas.ts';
import { showsCalls, workAt } from './activity.ts';
import type { Attendance } from './presence.ts';
import { agentsOwnPaths, isAgentsFolder, type TempEntry, tempDirectories, tempEntriesSince } from './temp-entries.ts';
import { fallsTo, type Timeline } from './timeline.ts';

// The disk space that a finished session took. Files count by when they were made, so what was in a place before the
// session, or was put there by someone else after it, never does.

/** A file that a leftover process was seen writing. */
export type Written = NonNullable<Marker['written']>[number];

export interface Space {
  /** A file, a directory, or a series of files such as `/tmp/capture/take-*.wav`. */
  path: string;
  bytes: number;
  files: number;
}

export interface SpaceMeter {
  /** Throws if it is not done by the deadline, unless more than `enough` bytes have been found by then. */
  spaceOf(session: Session, written: Written[], enough: number): Promise<Space[]>;
  /** The files that these processes of the session are writing, with those that were seen before. */
  stillWritten(session: Session, pids: number[], before: Written[]): Promise<Written[]>;
}

/** Some files to measure: those under `root` that `counts` accepts. */
interface Place {
  path: string;
  root: string;
  /** Only these entries of `root`, and nothing below them. */
  only?(name: string): boolean;
  counts(stats: Stats): boolean;
  before?: number;
}

const FILES_PER_BREATH = 1000;
const MAX_WRITTEN = 200;

const bornAt = ({ birthtimeMs, ctimeMs }: Stats): number => birthtimeMs || ctimeMs;
/** A sparse file takes only its blocks. */
const spaceTaken = ({ blocks }: Stats): number => blocks * 512;
const statsOf = (path: string): Stats | undefined => attempt(() => statOf(path, ''));
/** The name with a star for each number or id, which is the same for all the files that a recorder or a log rolls over. */
const seriesOf = (name: string): string => name.replace(/[\da-f][\da-f-]{7,}|\d+/g, '*');

/** Stays on one file system, follows no link, and passes over what it cannot read. */
function* filesOf({ root, only }: Place): Generator<Stats> {
  const device = statsOf(root)?.dev;
  const pending: RawPath[] = [''];
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    const entry = path;
    const stats = attempt(() => statOf(root, entry));
    if (!stats || stats.dev !== device) continue;
    yield stats;
    if (!stats.isDirectory() || (only && entry)) continue;
    for (const name of attempt(() => readdirSync(under(root, entry), 'latin1')) ?? [])
      if (!only || only(Buffer.from(name, 'latin1').toString())) pending.push(childOf(entry, name));
  }
}

/** Tells whether a file was made while a session, or something that it left, was at work. */
function madeIn(activity: Activity): (stats: Stats) => boolean {
  const hasCalls = showsCalls(activity);
  return (stats) => workAt(activity, bornAt(stats), hasCalls) !== undefined;
}

/** A repository, committed files and installed packages are no scratch, though a session made their directory. */
async function holdsProject(directory: string): Promise<boolean> {
  if (existsSync(join(directory, '.git')) || PACKAGE_DIRECTORIES.includes(basename(directory))) return true;
  const repo = attempt(() => findRepo(directory));
  return repo !== undefined && (await tryGit(repo, ['ls-files', '--', `:(literal)${directory}`])).stdout.length > 0;
}

export function spaceMeter({ store, presences }: Attendance, timeline: Timeline, deadline: number): SpaceMeter {
  const projects = memo<Promise<boolean>>();
  const isPartOfProject = (directory: string): Promise<boolean> => projects(directory, () => holdsProject(directory));

  /** The directory that the session made for a written file. In one that was there before, only the file's series. */
  async function placeOf(session: Session, { path, before }: Written): Promise<Place> {
    if (before !== undefined) return { path, root: path, counts: () => true, before };
    const counts = madeIn(timeline.activityOf(session));
    const isOwn = async (directory: string): Promise<boolean> => {
      const stats = statsOf(directory);
      // Where the file system keeps no birth times, a directory's age is that of its newest entry.
      if (!stats?.birthtimeMs) return false;
      return counts(stats) && !isAgentsFolder(directory) && !(await isPartOfProject(directory));
    };
    let root = path;
    while (dirname(root) !== root && !basename(root).includes(session.id) && (await isOwn(dirname(root))))
      root = dirname(root);
    if (root !== path) return { path: root, root, counts };
    const series = seriesOf(basename(path));
    return {
      path: join(dirname(path), series),
      root: dirname(path),
      only: (name) => seriesOf(name) === series,
      counts,
    };
  }

  /** A temp directory has no place to go by, so only the session's own tool calls count, and no job of its. */
  async function tempPlaces(session: Session): Promise<Place[]> {
    const { marks } = timeline.activityOf(session);
    const first = marks.find(({ doing }) => doing === 'call' || doing === 'turn');
    if (!first) return [];
    const entries = await Promise.all(tempDirectories(session).map((top) => tempEntriesSince(top, first.at)));
    const users = [process.getuid?.(), statsOf(store.commonDir)?.uid];
    const isMade = ({ path, stats }: TempEntry): boolean => {
      if (!users.includes(stats.uid) || isAgentsFolder(path)) return false;
      if (basename(path).includes(session.id)) return true;
      const workers = timeline.workersAt(bornAt(stats)).filter(({ unsure }) => !unsure);
      // A worktree of this clone is sweep's business.
      return fallsTo(session, workers, presences) && attempt(() => repoAt(path))?.commonDir !== store.commonDir;
    };
    // Where a leftover process writes is known by its open files, so its time proves nothing here.
    const counts = madeIn({ marks });
    return entries.flat().flatMap((entry) => (isMade(entry) ? { path: entry.path, root: entry.path, counts } : []));
  }

  return {
    async spaceOf(session, written, enough) {
      const own = agentsOwnPaths(session).map((path): Place => ({ path, root: path, counts: () => true }));
      const all = [
        ...own,
        ...(await Promise.all(written.map((file) => placeOf(session, file)))),
        ...(await tempPlaces(session)),
      ];
      const seen = new Set<string>();
      const spaces: Space[] = [];
      let visited = 0;
      for (const place of [...groupBy(all, ({ path }) => path).values()].map(([first]) => first)) {
        const space = { path: place.path, bytes: -(place.before ?? 0), files: 0 };
        spaces.push(space);
        for (const stats of filesOf(place)) {
          const file = `${stats.dev} ${stats.ino}`;
          if (stats.isFile() && !seen.has(file) && place.counts(stats)) {
            seen.add(file);
            space.bytes += spaceTaken(stats);
            space.files++;
          }
          // An end hook's deadline must be able to fire.
          if (++visited % FILES_PER_BREATH === 0) await breathe();
          if (Date.now() < deadline) continue;
          if (totalOf(spaces) <= enough) throw new Error(`measuring ${place.path} took too long`);
          return spaces.filter(({ bytes }) => bytes > 0);
        }
      }
      return spaces.filter(({ bytes }) => bytes > 0);
    },

    async stillWritten(session, pids, before) {
      const open = pids.length > 0 ? await platform.writtenPaths(pids) : [];
      const isNew = madeIn(timeline.activityOf(session));
      const fresh = open.flatMap(([, path]): Written[] => {
        const stats = statsOf(path);
        if (!stats?.isFile() || isWithin(path, store.commonDir)) return [];
        return [{ session: session.id, path, before: isNew(stats) ? undefined : spaceTaken(stats) }];
      });
      // One file stands for its series. Of a file that is seen twice, the first sight counts.
      const keyOf = ({ path, before: size }: Written): string =>
        size === undefined ? join(dirname(path), seriesOf(basename(path))) : path;
      return [...new Map([...fresh, ...before].map((file) => [keyOf(file), file])).values()].slice(0, MAX_WRITTEN);
    },
  };
}

export const totalOf = (spaces: Space[]): number => spaces.reduce((total, { bytes }) => total + Math.max(bytes, 0), 0);
