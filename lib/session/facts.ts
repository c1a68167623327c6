import { type Config, loadConfig } from '../checks/config.ts';
import { quietSpells, sortChanges } from '../checks/own-work.ts';
import { type Base, baseTips, findBase } from '../git/base.ts';
import { type Standing, standing } from '../git/landed.ts';
import { operationIn } from '../git/operation.ts';
import { readRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { countCommits } from '../git/run.ts';
import { readStatus } from '../git/status.ts';
import { messageOf } from '../host/errors.ts';
import { livenessOf } from '../host/liveness.ts';
import { plain } from '../host/text.ts';
import { locate } from '../ledger/identity.ts';
import type { Declaration, OwnSession, Place, Position } from '../ledger/own.ts';
import { getOwn, type Store } from '../ledger/store.ts';
import type { Facts, Work } from './claims.ts';
import { positionOf } from './look.ts';

export interface Gathered extends Facts {
  /** Absent where git was not asked or could not say. */
  found?: { repo: Repo; config: Config; position: Position };
}

/** Uncommitted paths that are not a person's own. An ack never counts here. */
export async function dirtyPaths(store: Store, repo: Repo, place: Place): Promise<string[]> {
  const { changes } = await readStatus(repo);
  const spells = quietSpells(getOwn(store, 'marker', place.id));
  return sortChanges(repo, changes, spells).debt.map(({ path }) => path);
}

/** A commit that a pull brought is on the remote and older than the session. */
async function committedSinceStart(repo: Repo, session: OwnSession, head: string, base: Base): Promise<boolean> {
  if (head === session.startHead) return false;
  const range = [head, ...(session.startHead ? [`^${session.startHead}`] : [])];
  if ((await countCommits(repo, [...range, ...(base.remote ? [`^${base.remote}`] : [])])) > 0) return true;
  return (await countCommits(repo, [`--max-age=${Math.floor(session.started / 1000)}`, ...range])) > 0;
}

/** The standing that a claim was found to hold with, if neither side has moved since. */
export function knownStanding(claim: Declaration | undefined, commit: string, against: string[]): Standing | undefined {
  if (!claim || claim.flaw || claim.commit !== commit || String(claim.against) !== String(against)) return undefined;
  const { proposal, ahead = 0, behind = 0 } = claim;
  return proposal === 'merge' ? { ahead, behind, landed: false } : undefined;
}

async function readWork(
  store: Store,
  session: OwnSession,
  repo: Repo,
): Promise<Required<Pick<Gathered, 'work' | 'found'>>> {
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
    dirtyPaths(store, repo, session.place),
    readHistory(),
    operationIn(repo),
  ]);
  return { work: { ...history, dirty, operation }, found: { repo, config, position } };
}

/** What it takes to judge `claim`, or with no claim to declare for the agent. */
export async function gatherFacts(
  store: Store,
  session: OwnSession,
  claim: Declaration | undefined,
  hasTasks: boolean,
): Promise<Gathered> {
  if (claim?.proposal === 'ask' || claim?.proposal === 'park') {
    return { work: 'not looked at', hasWaker: hasTasks || (await livenessOf(claim.waker)) === 'live' };
  }
  try {
    const repo = locate(store.commonDir, session.place);
    if (typeof repo === 'string') throw new Error(`the worktree is ${repo === 'hidden' ? 'not visible' : 'gone'}`);
    return { ...(await readWork(store, session, repo)), hasWaker: false };
  } catch (error) {
    return { work: plain(messageOf(error), 300), hasWaker: false };
  }
}
