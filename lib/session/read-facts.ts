import { type Config, loadConfig } from '../config/load-config.ts';
import { type VerifySetting, verifySetting } from '../config/verify-setting.ts';
import { positionOf, type Workspace } from '../config/workspace.ts';
import { currentPresences, type Presence } from '../evidence/presence.ts';
import { type Timeline, timelineOf } from '../evidence/timeline.ts';
import { whoseChanges } from '../evidence/whose-file.ts';
import { type Base, baseTips, findBase, splitTips } from '../git/base.ts';
import { hasOwnCommit } from '../git/cut.ts';
import { operationIn } from '../git/operation.ts';
import { hasCommitted } from '../git/reflog.ts';
import { type Refs, readRefs, remoteTip } from '../git/refs.ts';
import { type Repo, topOf } from '../git/repo.ts';
import { askingGit, branchStanding } from '../git/reviewed.ts';
import { countCommits } from '../git/run.ts';
import { type Standing, standing } from '../git/standing.ts';
import { readStatus, type Status } from '../git/status.ts';
import { unpushedSubmodules } from '../git/submodules.ts';
import { messageOf } from '../host/errors.ts';
import { livenessOf } from '../host/liveness.ts';
import { plain } from '../host/text.ts';
import type { Proposal } from '../ledger/records.ts';
import { locate } from '../store/identity.ts';
import type { Store } from '../store/records.ts';
import type { Declaration, Session } from '../store/schemas.ts';
import type { Facts, Work } from './judge-declaration.ts';
import { readSetAside } from './read-set-aside.ts';

export interface ReadFacts extends Facts {
  /** Absent if the worktree is gone, or git could not say. */
  found?: { repo: Repo; config: Config; refs: Refs; verify?: VerifySetting };
}

/** What a caller has read already. */
export interface Known {
  workspace?: Workspace;
  presences?: Presence[];
  status?(repo: Repo): Promise<Status>;
}

async function timelineFor(store: Store, viewer: Session, known: Known): Promise<Timeline> {
  return timelineOf(store, { presences: known.presences ?? (await currentPresences(store)), viewer });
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
  const status = await (known.status?.(repo) ?? readStatus(repo, { blocking: true }));
  return (await whoseChanges(store, () => timelineFor(store, viewer, known), repo, status))
    .filter(({ party, changedAt = 0 }) => party === 'debt' || (party === 'personal' && changedAt > after))
    .map(({ path }) => path);
}

/** One that is on the remote may have come with a pull, so only the reflog tells. */
async function committedSinceStart(repo: Repo, session: Session, head: string, base: Base): Promise<boolean> {
  if (head === session.startHead) return false;
  const range = [head, ...(session.startHead ? [`^${session.startHead}`] : [])];
  if (
    (await countCommits(repo, [...range, ...[base.remote, base.tracked].flatMap((tip) => (tip ? `^${tip}` : []))])) > 0
  )
    return true;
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

/** The session's last run of `gate.verify` counts only for the commit and the command that it was made with. */
function verifyState(
  { verification }: Session,
  commit: string | undefined,
  setting: VerifySetting | undefined,
): Work['verify'] {
  if (!setting) return undefined;
  return verification && verification.commit === commit && verification.command === setting.command
    ? verification
    : 'not run';
}

type Reading<W = Work> = Omit<ReadFacts, 'hasWaker' | 'work'> & { work: W };
type History = Reading<Omit<Work, 'dirty'>>;

async function readHistory(store: Store, session: Session, repo: Repo, known: Known): Promise<History> {
  const here = known.workspace?.repo.gitDir === repo.gitDir ? known.workspace : undefined;
  const [config, refs] = await Promise.all([here?.config ?? loadConfig(repo, store), here?.refs ?? readRefs(repo)]);
  const { head: commit, branch } = refs;
  if (!commit) throw new Error('there are no commits yet');
  const base = findBase(refs, config);
  const against = baseTips(base, branch);
  const onBase = branch === base.branch;
  const cut = config.cuts.get(branch ?? '');
  const [distance, committedHere, onlyInherited, verify] = await Promise.all([
    knownStanding(session.declaration, commit, against) ??
      branchStanding(askingGit(repo), commit, against, branch && remoteTip(refs, config.remote, branch)),
    onBase && committedSinceStart(repo, session, commit, base),
    cut !== undefined && hasOwnCommit(repo, commit, cut, splitTips(against).onBase).then((has) => !has),
    verifySetting(store, refs, config),
  ]);
  const history = { ...distance, commit, base: base.branch, against, onBase, committedHere, onlyInherited };
  return {
    work: { ...history, verify: verifyState(session, commit, verify) },
    position: positionOf({ refs, config }),
    found: { repo, config, refs, verify },
  };
}

async function readWork(store: Store, session: Session, repo: Repo, known: Known): Promise<Reading> {
  const [dirty, history, operation] = await Promise.all([
    dirtyPaths(store, repo, session, known),
    readHistory(store, session, repo, known),
    operationIn(repo),
  ]);
  return { ...history, work: { ...history.work, dirty, operation } };
}

/** What only one kind of declaration has to answer for. */
async function readParticulars(
  store: Store,
  session: Session,
  proposal: Proposal | undefined,
  known: Known,
  { found, work }: Reading,
): Promise<Pick<Work, 'setAside' | 'unpushedSubmodules'>> {
  if (proposal === 'merge' && found)
    return { unpushedSubmodules: await unpushedSubmodules(found.repo, Object.values(splitTips(work.against)).flat()) };
  if (proposal !== 'close') return {};
  const repo = found?.repo ?? topOf(store.commonDir);
  const { config, refs } = found ?? { config: await loadConfig(repo, store), refs: await readRefs(repo) };
  return {
    setAside: await readSetAside({ store, repo, config, refs }, session, await timelineFor(store, session, known)),
  };
}

/** What a worktree that was removed leaves to judge: its branch, if that is still there. */
async function readRemains(store: Store, session: Session): Promise<Reading> {
  const { branch } = session;
  const repo = topOf(store.commonDir);
  const [config, refs] = await Promise.all([loadConfig(repo, store), readRefs(repo)]);
  const base = findBase(refs, config);
  const against = baseTips(base, branch);
  const commit = refs.tips.get(`refs/heads/${branch}`);
  const verify = verifyState(session, commit, await verifySetting(store, refs, config));
  const distance = commit ? await standing(repo, commit, against) : { ahead: 0, behind: 0, landed: true };
  return {
    work: { ...distance, commit, base: base.branch, against, dirty: [], onBase: false, committedHere: false, verify },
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
    // A part's worktree has gone on to other work.
    const repo = session.splitFrom ? 'removed' : locate(store.commonDir, session.worktree);
    if (repo === 'hidden') throw new Error('the worktree is not visible');
    const read = await (repo === 'removed' ? readRemains(store, session) : readWork(store, session, repo, known));
    const particulars = await readParticulars(store, session, declaration?.proposal, known, read);
    return { ...read, work: { ...read.work, ...particulars }, about, hasWaker: false };
  } catch (error) {
    return { about, work: plain(messageOf(error), 300), hasWaker: false };
  }
}
