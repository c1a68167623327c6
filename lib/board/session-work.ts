import type { Workspace } from '../config/workspace.ts';
import { baseTips, findBase } from '../git/base.ts';
import { summarizeWork, type WorkSummary } from '../git/work-summary.ts';
import { isCurrent } from './attention.ts';
import type { BoardSession } from './types.ts';

const LISTED_COMMITS = 20;

/**
 * A session's commits and what they change: those that the base lacks, or else, as after a merge, those since the
 * session started. Nothing if there are none, or this clone does not have them.
 */
export async function workOf(workspace: Workspace, session: BoardSession): Promise<WorkSummary | undefined> {
  const { store, refs, config } = workspace;
  const { own, branch, head, startHead } = session;
  const commit = (own && isCurrent(session) && refs.tips.get(`refs/heads/${branch}`)) || head;
  const since = async (commits: () => string[]): Promise<WorkSummary | undefined> => {
    try {
      const work = commit ? await summarizeWork(store, commit, commits(), LISTED_COMMITS) : undefined;
      return work?.count ? work : undefined;
    } catch {
      return undefined;
    }
  };
  const unlanded = await since(() => baseTips(findBase(refs, config), branch));
  return unlanded ?? (startHead ? since(() => [startHead]) : undefined);
}
