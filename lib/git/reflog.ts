import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../host/files.ts';
import type { Repo } from './repo.ts';
import { tryGit } from './run.ts';

export interface ReflogEntry {
  commit: string;
  /** When the ref moved, to the second. */
  at: number;
  message: string;
}

/** `gitDir` says whose HEAD is meant. */
type Owner = Pick<Repo, 'commonDir'> & Partial<Repo>;

async function listing({ commonDir, gitDir = commonDir }: Owner, ref: string): Promise<RegExpMatchArray[]> {
  if (!existsSync(join(commonDir, 'reftable'))) {
    const text = readText(join(ref === 'HEAD' ? gitDir : commonDir, 'logs', ref)) ?? '';
    return [...text.matchAll(/^\w+ (?!0+ )(\w+) [^\t\n]*> (\d+) [+-]\d+\t?(.*)$/gm)].reverse();
  }
  // Only `log` prints an entry's message. The flags override settings that would add lines or read blobs.
  const flags = ['--walk-reflogs', '--no-show-signature', '--no-mailmap', '--date=unix', '--format=%H %gd %gs'];
  const { stdout } = await tryGit({ commonDir: gitDir }, ['log', ...flags, ref, '--']);
  return [...stdout.toString().matchAll(/^(\w+) \S*@\{(\d+)\} (.*)$/gm)];
}

/** Newest first. `ref` is `HEAD` or a full name. Empty for a ref that has no reflog. */
export async function readReflog(owner: Owner, ref: string): Promise<ReflogEntry[]> {
  return (await listing(owner, ref)).map(([, commit = '', seconds, message = '']) => ({
    commit,
    at: Number(seconds) * 1000,
    message,
  }));
}

/** As opposed to a move to a commit that was there already. */
export const makesCommit = ({ message }: ReflogEntry): boolean =>
  /^(commit|cherry-pick|revert|am|rebase|merge|pull)\b/.test(message) &&
  !/: fast-forward$|\((start|abort)\)/i.test(message);

/** The move that made the commit which the worktree has checked out, if it was made there. */
export async function makingOfHead(repo: Repo): Promise<ReflogEntry | undefined> {
  const moves = await readReflog(repo, 'HEAD');
  return moves.findLast((move) => move.commit === moves[0]?.commit && makesCommit(move));
}

/** When the branch was made, unless its reflog no longer goes back that far. */
export function creationTime(entries: ReflogEntry[]): number | undefined {
  const first = entries.at(-1);
  return first?.message.startsWith('branch: Created') ? first.at : undefined;
}

/** Whether a commit was made on this ref since it was last at `since`, as opposed to the ref being moved to one. */
export async function hasCommitted(owner: Owner, ref: string, since?: string): Promise<boolean> {
  const entries = await readReflog(owner, ref);
  const end = entries.findIndex(({ commit }) => commit === since);
  return entries
    .slice(0, end < 0 ? undefined : end)
    .some(({ message }) => /^(commit|cherry-pick|revert|am)\b/.test(message));
}

/** The same for a branch or, with none, for a worktree's detached HEAD. A pull alone moves either, and is no work. */
export function hasCommittedSince(
  owner: Owner,
  branch: string | undefined,
  since: string | undefined,
): Promise<boolean> {
  return hasCommitted(owner, branch === undefined ? 'HEAD' : `refs/heads/${branch}`, since);
}
