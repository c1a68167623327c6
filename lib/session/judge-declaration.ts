import type { Operation } from '../git/operation.ts';
import { counted, quoted } from '../host/text.ts';
import type { Proposal, SessionState } from '../ledger/records.ts';
import type { Declaration, Position, Session, Verification } from '../store/schemas.ts';

export type Flaw = NonNullable<Declaration['flaw']>;

/** A session's stashes, its other branches that have not landed, and its uncommitted files in other worktrees. */
export type SetAside = Record<'stashes' | 'branches' | 'files', string[]>;

/** What git says of a session's work. */
export interface Work {
  /** Uncommitted paths that are neither a person's own nor in use by another session. */
  dirty: string[];
  operation?: Operation;
  /** Read only for `close`. */
  setAside?: SetAside;
  /** Read only for `merge`. */
  unpushedSubmodules?: string[];
  commit?: string;
  base: string;
  against: string[];
  onBase: boolean;
  ahead: number;
  behind: number;
  landed: boolean;
  /** On the base branch: whether a commit was made there in this session. */
  committedHere: boolean;
  /** Every commit that it has beyond the base was there already when `run` cut the branch. */
  onlyInherited?: boolean;
  conflicts?: string[];
  /** How `gate.verify` stands on this commit. Absent where none is set. */
  verify?: Pick<Verification, 'passed' | 'why'> | 'not run';
}

export interface Facts {
  /** A string is the reason that git could not say. */
  work: Work | string;
  hasWaker: boolean;
  /** Where the worktree stands. Absent where git was not asked or could not say. */
  position?: Position;
  /** The time of the declaration that the session had when they were read. */
  about?: number;
}

const STATE_OF: Record<Proposal, SessionState> = {
  merge: 'awaiting',
  done: 'awaiting',
  close: 'awaiting',
  ask: 'asking',
  park: 'parked',
};

export function listedPaths(paths: string[]): string {
  return `${paths
    .slice(0, 5)
    .map((path) => quoted(path, 80))
    .join(', ')}${paths.length > 5 ? ', …' : ''}`;
}

function flawInSetAside({ stashes, branches, files }: SetAside): [Flaw, string] | undefined {
  if (files.length > 0)
    return [
      'dirty',
      `this session has ${counted(files.length, 'uncommitted file')} in other worktrees: ${listedPaths(files)}`,
    ];
  if (stashes.length > 0)
    return ['dirty', `this session made ${counted(stashes.length, 'stash', 'stashes')}: ${listedPaths(stashes)}`];
  if (branches.length === 0) return undefined;
  const where = `${counted(branches.length, 'other branch', 'other branches')}: ${listedPaths(branches)}`;
  return [
    'unlanded',
    `commits of this session have not landed, on ${where}. To declare for a branch, switch to it or go to its worktree`,
  ];
}

function flawInWork(proposal: Proposal, work: Work | string): [Flaw, string] | undefined {
  if (typeof work === 'string') return ['unknown', `its state is unknown: ${work}`];
  const { dirty, operation, onBase, ahead, landed, committedHere, verify } = work;
  const base = quoted(work.base, 80);
  if (operation) return ['operation', `a ${operation} is half done`];
  if (dirty.length > 0)
    return ['dirty', `the tree is dirty, with ${counted(dirty.length, 'uncommitted file')}: ${listedPaths(dirty)}`];
  if (proposal === 'close') {
    return onBase || landed || work.onlyInherited
      ? work.setAside && flawInSetAside(work.setAside)
      : ['unlanded', `${counted(ahead, 'commit has', 'commits have')} not landed on ${base}`];
  }
  if (proposal === 'done' && onBase) {
    return committedHere ? undefined : ['not-ahead', `no commit was made on ${base} in this session`];
  }
  if (ahead === 0) return ['not-ahead', `the branch is 0 commits ahead of ${base}`];
  if (work.onlyInherited)
    return ['not-ahead', 'the branch has only the commits that it was cut with, and none of its own'];
  if (proposal !== 'merge') return undefined;
  if (landed) return ['landed', `the work has already landed on ${base}`];
  if (work.conflicts?.length) return ['conflict', conflictReason(work.conflicts)];
  if (work.unpushedSubmodules?.length)
    return [
      'unpushed',
      `it needs a submodule's commit that is on no remote, in ${listedPaths(work.unpushedSubmodules)}`,
    ];
  return verify === 'not run' || verify?.passed === false ? ['unverified', unverifiedReason(verify)] : undefined;
}

export const conflictReason = (paths: string[]): string => `it conflicts with the base in ${listedPaths(paths)}`;

const unverifiedReason = (verify: NonNullable<Work['verify']>): string =>
  `gate.verify ${verify === 'not run' ? 'has not run on this commit' : verify.why}`;

/** The declaration with its verdict, pinned to the commit that was checked. */
export function judge(declaration: Declaration, { work, hasWaker }: Facts): Declaration {
  const { proposal } = declaration;
  if (proposal === 'ask') return declaration;
  if (proposal === 'park') {
    const verdict = hasWaker
      ? undefined
      : ({ flaw: 'no-waker', reason: 'no live waker is known, so nothing will wake the session' } as const);
    return { ...declaration, flaw: verdict?.flaw, reason: verdict?.reason };
  }
  const [flaw, reason] = flawInWork(proposal, work) ?? [];
  const { commit, against, ahead, behind, verify }: Partial<Work> = typeof work === 'string' ? {} : work;
  const verified = verify && verify !== 'not run' && verify.passed;
  return { ...declaration, flaw, reason, commit, against, ahead, behind, verified };
}

/** What a declaration that does not hold turns into. */
export function askInstead(refused: Declaration, at: number): Declaration {
  const reason = refused.automatic
    ? `stopped without declaring, and ${refused.reason}`
    : `declared ${refused.proposal}, but ${refused.reason}`;
  return { ...refused, proposal: 'ask', automatic: true, reason, waker: undefined, at };
}

/**
 * For an agent that would not declare: committed work on a clean tree is `done`, never `merge`.
 * It is a question if its tests are known to fail.
 */
export function declareFor(facts: Facts, at: number): Declaration {
  const done = judge({ proposal: 'done', automatic: true, at }, facts);
  const verify = typeof facts.work === 'string' ? undefined : facts.work.verify;
  if (done.flaw || typeof verify !== 'object' || verify.passed) return done.flaw ? askInstead(done, at) : done;
  return askInstead({ ...done, flaw: 'unverified', reason: unverifiedReason(verify) }, at);
}

/** A declaration that does not hold leaves the session where it was: at work. */
export function withDeclaration(session: Session, declaration: Declaration): Session {
  const isTaken = !declaration.flaw || declaration.proposal === 'ask';
  return { ...session, declaration, state: isTaken ? STATE_OF[declaration.proposal] : 'active' };
}

/** Whether the session has a declaration that was accepted. One that lapsed later still counts. */
export function holds({ state, declaration }: Session): boolean {
  return declaration !== undefined && state === STATE_OF[declaration.proposal];
}

/** Whether a stop has nothing to check. */
export function isFinal(declaration: Declaration | undefined): boolean {
  return declaration?.proposal === 'ask' || declaration?.automatic === true;
}
