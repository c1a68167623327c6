import { type Config, loadConfig } from '../config/load-config.ts';
import { positionOf } from '../config/workspace.ts';
import { quietSpells, sortChanges } from '../evidence/whose-file.ts';
import { type Base, baseTips, findBase } from '../git/base.ts';
import { type Standing, standing } from '../git/landed.ts';
import { operationIn } from '../git/operation.ts';
import { hasCommitted } from '../git/reflog.ts';
import { readRefs } from '../git/refs.ts';
import { type Repo, topOf } from '../git/repo.ts';
import { countCommits } from '../git/run.ts';
import { readStatus } from '../git/status.ts';
import { messageOf } from '../host/errors.ts';
import { livenessOf } from '../host/liveness.ts';
import { plain } from '../host/text.ts';
import { locate } from '../store/identity.ts';
import { readRecord, type Store } from '../store/records.ts';
import type { Declaration, Position, Session, Worktree } from '../store/schemas.ts';
import type { Facts, Work } from './judge-declaration.ts';

export interface Gathered extends Facts {
  /** Absent where git was not asked or could not say. */
  position?: Position;
  /** Absent too if the worktree is gone. */
  found?: { repo: Repo; config: Config };
}

/** Uncommitted paths that were not a person's own `asOf` that time. An ack never counts here. */
export async function dirtyPaths(store: Store, repo: Repo, worktree: Worktree, asOf = Infinity): Promise<string[]> {
  const { changes } = await readStatus(repo);
  const spells = quietSpells(readRecord(store, 'marker', worktree.id)).filter(([from]) => from < asOf);
  return (await sortChanges(repo, changes, spells)).debt.map(({ path }) => path);
}

/** One that is on the remote may have come with a pull, so only the reflog tells. */
async function committedSinceStart(repo: Repo, session: Session, head: string, base: Base): Promise<boolean> {
  if (head === session.startHead) return false;
  const range = [head, ...(session.startHead ? [`^${session.startHead}`] : [])];
  if ((await countCommits(repo, [...range, ...(base.remote ? [`^${base.remote}`] : [])])) > 0) return true;
  return hasCommitted(repo, 'HEAD', session.startHead);
}

/** The standing that a claim was found to hold with, if neither side has moved since. */
export function knownStanding(claim: Declaration | undefined, commit: string, against: string[]): Standing | undefined {
  if (!claim || claim.flaw || claim.commit !== commit || String(claim.against) !== String(against)) return undefined;
  const { proposal, ahead = 0, behind = 0 } = claim;
  return proposal === 'merge' ? { ahead, behind, landed: false } : undefined;
}

async function readWork(store: Store, session: Session, repo: Repo): Promise<Omit<Gathered, 'hasWaker'>> {
  const readHistory = async (): Promise<[Omit<Work, 'dirty' | 'operation'>, Config, Position]> => {
    const [config, refs] = await Promise.all([loadConfig(repo), readRefs(repo)]);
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
    dirtyPaths(store, repo, session.worktree),
    readHistory(),
    operationIn(repo),
  ]);
  return { work: { ...history, dirty, operation }, position, found: { repo, config } };
}

/** What a worktree that was removed leaves to judge: its branch, if that is still there. */
async function readRemains({ commonDir }: Store, { branch }: Session): Promise<Omit<Gathered, 'hasWaker'>> {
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

/** What it takes to judge `claim`, or with no claim to declare for the agent. */
export async function gatherFacts(
  store: Store,
  session: Session,
  claim: Declaration | undefined,
  hasTasks: boolean,
): Promise<Gathered> {
  if (claim?.proposal === 'ask' || claim?.proposal === 'park') {
    return { work: 'not looked at', hasWaker: hasTasks || (await livenessOf(claim.waker)) === 'live' };
  }
  try {
    const repo = locate(store.commonDir, session.worktree);
    if (repo === 'hidden') throw new Error('the worktree is not visible');
    return {
      ...(await (repo === 'removed' ? readRemains(store, session) : readWork(store, session, repo))),
      hasWaker: false,
    };
  } catch (error) {
    return { work: plain(messageOf(error), 300), hasWaker: false };
  }
}
