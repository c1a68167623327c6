import { type Config, loadConfig } from '../config/load-config.ts';
import { positionOf, type Workspace } from '../config/workspace.ts';
import { currentPresences, type Presence } from '../evidence/presence.ts';
import { timelineOf } from '../evidence/timeline.ts';
import { whoseChanges } from '../evidence/whose-file.ts';
import { type Base, baseTips, findBase } from '../git/base.ts';
import { type Standing, standing } from '../git/landed.ts';
import { operationIn } from '../git/operation.ts';
import { hasCommitted } from '../git/reflog.ts';
import { readRefs } from '../git/refs.ts';
import { type Repo, topOf } from '../git/repo.ts';
import { countCommits } from '../git/run.ts';
import { readStatus, type Status } from '../git/status.ts';
import { messageOf } from '../host/errors.ts';
import { livenessOf } from '../host/liveness.ts';
import { plain } from '../host/text.ts';
import { locate } from '../store/identity.ts';
import type { Store } from '../store/records.ts';
import type { Declaration, Position, Session } from '../store/schemas.ts';
import type { Facts, Work } from './judge-declaration.ts';

export interface ReadFacts extends Facts {
  /** Absent if the worktree is gone, or git could not say. */
  found?: { repo: Repo; config: Config };
}

/** What a caller has read already. */
export interface Known {
  workspace?: Workspace;
  presences?: Presence[];
  status?(repo: Repo): Promise<Status>;
}

/**
 * The uncommitted paths that count against a session's declaration. An ack never counts here. A person's own files
 * do only if they changed `after` the declaration was checked.
 */
export async function dirtyPaths(
  store: Store,
  repo: Repo,
  viewer: Session,
  known: Known,
  after = Infinity,
): Promise<string[]> {
  const { changes } = await (known.status ?? readStatus)(repo);
  if (changes.length === 0) return [];
  const timeline = timelineOf(store, { presences: known.presences ?? (await currentPresences(store)), viewer });
  return (await whoseChanges(store, timeline, repo, changes))
    .filter(({ party, changedAt = 0 }) => party === 'debt' || (party === 'personal' && changedAt > after))
    .map(({ path }) => path);
}

/** One that is on the remote may have come with a pull, so only the reflog tells. */
async function committedSinceStart(repo: Repo, session: Session, head: string, base: Base): Promise<boolean> {
  if (head === session.startHead) return false;
  const range = [head, ...(session.startHead ? [`^${session.startHead}`] : [])];
  if ((await countCommits(repo, [...range, ...(base.remote ? [`^${base.remote}`] : [])])) > 0) return true;
  return hasCommitted(repo, 'HEAD', session.startHead);
}

/** The standing that a declaration was found to hold with, if neither side has moved since. */
export function knownStanding(
  declared: Declaration | undefined,
  commit: string,
  against: string[],
): Standing | undefined {
  if (!declared || declared.flaw || declared.commit !== commit || String(declared.against) !== String(against))
    return undefined;
  const { proposal, ahead = 0, behind = 0 } = declared;
  return proposal === 'merge' ? { ahead, behind, landed: false } : undefined;
}

async function readWork(
  store: Store,
  session: Session,
  repo: Repo,
  known: Known,
): Promise<Omit<ReadFacts, 'hasWaker'>> {
  const readHistory = async (): Promise<[Omit<Work, 'dirty' | 'operation'>, Config, Position]> => {
    const here = known.workspace?.repo.gitDir === repo.gitDir ? known.workspace : undefined;
    const [config, refs] = await Promise.all([here?.config ?? loadConfig(repo), here?.refs ?? readRefs(repo)]);
    const { head: commit, branch } = refs;
    if (!commit) throw new Error('there are no commits yet');
    const base = findBase(refs, config.remote, config.base);
    const against = baseTips(base, branch);
    const onBase = branch === base.branch;
    const [distance, committedHere] = await Promise.all([
      knownStanding(session.declaration, commit, against) ?? standing(repo, commit, against),
      onBase && committedSinceStart(repo, session, commit, base),
    ]);
    return [
      { ...distance, commit, base: base.branch, against, onBase, committedHere },
      config,
      positionOf({ refs, config }),
    ];
  };
  const [dirty, [history, config, position], operation] = await Promise.all([
    dirtyPaths(store, repo, session, known),
    readHistory(),
    operationIn(repo),
  ]);
  return { work: { ...history, dirty, operation }, position, found: { repo, config } };
}

/** What a worktree that was removed leaves to judge: its branch, if that is still there. */
async function readRemains({ commonDir }: Store, { branch }: Session): Promise<Omit<ReadFacts, 'hasWaker'>> {
  const repo = topOf(commonDir);
  const [config, refs] = await Promise.all([loadConfig(repo), readRefs(repo)]);
  const base = findBase(refs, config.remote, config.base);
  const against = baseTips(base, branch);
  const commit = refs.tips.get(`refs/heads/${branch}`);
  const distance = commit ? await standing(repo, commit, against) : { ahead: 0, behind: 0, landed: true };
  return {
    work: { ...distance, commit, base: base.branch, against, dirty: [], onBase: false, committedHere: false },
    position: commit ? { head: commit } : undefined,
  };
}

/** What it takes to judge `declaration`, or with none to declare for the agent. */
export async function readFacts(
  store: Store,
  session: Session,
  declaration: Declaration | undefined,
  known: Known = {},
): Promise<ReadFacts> {
  const about = declaration?.at;
  if (declaration?.proposal === 'ask' || declaration?.proposal === 'park') {
    return {
      about,
      work: 'not looked at',
      hasWaker: session.hasTasks || (await livenessOf(declaration.waker)) === 'live',
    };
  }
  try {
    const repo = locate(store.commonDir, session.worktree);
    if (repo === 'hidden') throw new Error('the worktree is not visible');
    const read = await (repo === 'removed' ? readRemains(store, session) : readWork(store, session, repo, known));
    return { ...read, about, hasWaker: false };
  } catch (error) {
    return { about, work: plain(messageOf(error), 300), hasWaker: false };
  }
}
