import type { Workspace } from '../config/workspace.ts';
import type { Owner, Timeline } from '../evidence/timeline.ts';
import { unlandedBranches } from '../evidence/whose-branch.ts';
import { whoseChanges } from '../evidence/whose-file.ts';
import { ownedStashes } from '../evidence/whose-stash.ts';
import type { Repo } from '../git/repo.ts';
import { readStatus } from '../git/status.ts';
import { mapLimited } from '../host/async.ts';
import { locate } from '../store/identity.ts';
import { hasPartFor } from '../store/parts.ts';
import type { Store } from '../store/records.ts';
import { isOpen, type Session } from '../store/schemas.ts';
import type { SetAside } from './judge-declaration.ts';

async function filesElsewhere(store: Store, session: Session, timeline: Timeline, here: Repo): Promise<string[]> {
  const former = (session.former ?? []).map((worktree) => locate(store.commonDir, worktree));
  const visited = [...former.filter((repo) => typeof repo !== 'string'), ...timeline.reachedBy(session)];
  const others = new Map(visited.filter(({ gitDir }) => gitDir !== here.gitDir).map((repo) => [repo.gitDir, repo]));
  const found = await mapLimited([...others.values()], 4, async (repo) => {
    const owned = await whoseChanges(store, async () => timeline, repo, await readStatus(repo));
    return owned.filter((change) => change.session === session.id).map(({ path }) => `${repo.root}/${path}`);
  });
  return found.flat();
}

/** The session's work that is not in the worktree at hand. Only `close` has to answer for that. */
export async function readSetAside(
  clone: Pick<Workspace, 'store' | 'repo' | 'refs' | 'config'>,
  session: Session,
  timeline: Timeline,
): Promise<SetAside> {
  const { store, repo, refs } = clone;
  const isOwn = (owner?: Owner): boolean => owner?.session.id === session.id;
  const [stashes, branches, files] = await Promise.all([
    ownedStashes(store.commonDir, refs, timeline),
    // A branch that keeps a row of its own has been answered for.
    unlandedBranches(
      clone,
      timeline,
      (owner, branch) => isOwn(owner) && !(isOpen(session) && hasPartFor(store, session, branch)),
    ),
    filesElsewhere(store, session, timeline, repo),
  ]);
  return {
    stashes: stashes.filter(({ owner }) => isOwn(owner)).map(({ name }) => name),
    branches: branches.map(({ name }) => name),
    files,
  };
}
