import { readRecord } from '../store/records.ts';
import { closedAt, type Session } from '../store/schemas.ts';
import type { CheckContext } from './check.ts';

/** Whether this check found nothing when the session was closed, and no job of the session can have added to that. */
export function isKnownClear({ store, worktree }: CheckContext, check: string, session: Session): boolean {
  if (closedAt(session) === undefined || session.activity.leftRunning || session.worktree.id !== worktree.id)
    return false;
  const marker = readRecord(store, 'marker', worktree.id);
  return marker !== undefined && !marker.stale && !marker.findings.some((finding) => finding.check === check);
}
