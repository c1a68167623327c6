import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Presence } from '../evidence/presence.ts';
import { isLinked, isVisible, linkedWorktrees, type Repo } from '../git/repo.ts';
import { ifPresent } from '../host/files.ts';
import { knownWorktreeId, worktreeOf } from '../store/identity.ts';
import { fileClock } from '../store/layout.ts';
import { readRecord, type Store } from '../store/records.ts';
import { type Session, worksIn } from '../store/schemas.ts';
import { updateSession } from './dispatch.ts';
import type { SessionEvent } from './event.ts';
import { WORKTREE_CUE } from './launcher-rules.ts';

// A session answers for the worktrees that it makes, until another session starts in one.

/** Without such a tool call, a new worktree is a person's. */
export async function noteWorktreeMaking(store: Store, session: Session, event: SessionEvent): Promise<void> {
  if (event.kind !== 'tool' || session.worktreesSince !== undefined) return;
  if (event.makesWorktree || event.command?.includes(WORKTREE_CUE))
    await updateSession(store, session.id, (current) => ({ worktreesSince: fileClock(store.commonDir), ...current }));
}

function mayHaveMade({ worktreesSince = Infinity, ended, unlisted }: Session, { gitDir }: Repo): boolean {
  // Git writes this file once.
  const born = (): number => ifPresent(() => statSync(join(gitDir, 'commondir')))?.mtimeMs ?? 0;
  return ended === undefined && !unlisted && worktreesSince < Infinity && born() >= worktreesSince;
}

function isUnclaimed(store: Store, worktree: Repo): boolean {
  const id = knownWorktreeId(worktree);
  return isLinked(worktree) && !(id && readRecord(store, 'marker', id));
}

/** What sessions that are just over made. One that an open session may have made waits for that session's end. */
export function worktreesLeft(store: Store, presences: Presence[]): Repo[] {
  const makers = presences.filter(({ session }) => session.worktreesSince !== undefined && session.ended === undefined);
  if (!makers.some(({ finished }) => finished)) return [];
  return linkedWorktrees(store.commonDir).filter((worktree) => {
    const suspects = makers.filter(({ session }) => mayHaveMade(session, worktree));
    const isOver = suspects.length > 0 && suspects.every(({ finished }) => finished);
    return isOver && isUnclaimed(store, worktree) && isVisible(worktree);
  });
}

/** A declaration is about the worktree that it is made in, if the session made that one or has worked in it. */
export async function moveTo(store: Store, session: Session, repo: Repo): Promise<Session> {
  const id = knownWorktreeId(repo);
  if (store.mode === 'read' || session.ended !== undefined || id === session.worktree.id) return session;
  const isOwn = worksIn(session, id ?? '') || (mayHaveMade(session, repo) && isUnclaimed(store, repo));
  if (!isOwn) return session;
  const worktree = await worktreeOf(repo, true);
  return updateSession(store, session.id, (current) => ({
    ...current,
    worktree,
    former: [...(current.former ?? []), current.worktree].filter((other) => other.id !== worktree.id),
  }));
}
