import { statSync } from 'node:fs';
import { join } from 'node:path';
import { headAmong } from '../git/checked-out.ts';
import { type ReflogEntry, readReflog } from '../git/reflog.ts';
import type { Refs } from '../git/refs.ts';
import { linkedWorktrees, type Repo, topOf } from '../git/repo.ts';
import { mapLimited } from '../host/async.ts';
import { SECOND } from '../host/units.ts';
import type { Owner, Timeline } from './timeline.ts';

// Stashes and branches belong to the whole clone. The reflogs of the worktrees' HEADs show where each was made.

export interface HeadHistory {
  repo: Repo;
  /** The branch that it has now. */
  branch?: string;
  /** Newest first. */
  moves: ReflogEntry[];
}

export function allWorktrees(commonDir: string): Repo[] {
  const top = topOf(commonDir);
  return [...(top.root === commonDir ? [] : [top]), ...linkedWorktrees(commonDir)];
}

export function headHistories(commonDir: string, refs: Refs): Promise<HeadHistory[]> {
  return mapLimited(allWorktrees(commonDir), 4, async (repo) => ({
    repo,
    branch: (await headAmong(refs, repo)).branch,
    moves: await readReflog(repo, 'HEAD'),
  }));
}

/** The branch or the commit that HEAD left with this move, if it left one. */
export function leftIn({ message }: ReflogEntry): string | undefined {
  return /^(?:checkout: moving from |Branch: renamed refs\/heads\/)(\S+) to /.exec(message)?.[1];
}

export const objectFile = (commonDir: string, id: string): string =>
  join(commonDir, 'objects', id.slice(0, 2), id.slice(2));

/** Git dates all that one command does by its start, and a stash may write its commit this much later. */
const LONGEST_COMMAND = 10 * SECOND;

/** A reflog has only seconds. `file` was written along with the entry, and gives the moment if it still fits. */
export function spanOf({ at }: ReflogEntry, file: string): [from: number, to: number] {
  const moment = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  // Git writes an object first, and a hook may run before it moves the ref.
  return moment >= at - SECOND && moment < at + LONGEST_COMMAND ? [moment, moment] : [at, at + SECOND];
}

/**
 * The same for the latest move of a worktree's HEAD, which was added to the end of its reflog at some time after
 * `earlier`. `git gc` writes that file anew, so its time counts only if the file is older than that.
 */
export function spanOfLatest(entry: ReflogEntry, { gitDir }: Repo, earlier: number): [from: number, to: number] {
  const log = `${gitDir}/logs/HEAD`;
  const birth = statSync(log, { throwIfNoEntry: false })?.birthtimeMs;
  return spanOf(entry, birth && birth <= earlier ? log : '');
}

/** Whose a move is that was made in one of `places`. With none known, any session at work may have made it. */
export function whoseMove(timeline: Timeline, [from, to]: [number, number], places: Repo[]): Owner | undefined {
  if (places.length > 0) return places.map((repo) => timeline.whoseWithin(from, to, repo)).find(Boolean);
  const owner = timeline.whoseWithin(from, to);
  return owner && { ...owner, unsure: true };
}
