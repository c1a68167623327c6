import { hasBrokenSharing } from '../config/may-publish.ts';
import { openWorkspace, type Workspace } from '../config/workspace.ts';
import { currentPresences } from '../evidence/presence.ts';
import { attendedGit } from '../git/attended.ts';
import { readRefs } from '../git/refs.ts';
import { addLedgerRefspec, addSetting, lacksLedgerRefspec, readRemotes } from '../git/remote-config.ts';
import { messageOf } from '../host/errors.ts';
import { counted, plain, quoted, shellWord } from '../host/text.ts';
import type { Kind, LedgerRecord } from '../ledger/records.ts';
import { refreshDebt } from '../session/refresh.ts';
import { locate } from '../store/identity.ts';
import { closedAt } from '../store/schemas.ts';
import { readOthers } from '../store/team-notes.ts';
import { RULES_HINT } from './not-shared.ts';
import { share } from './share.ts';

type Counts = Record<`${Kind}s`, number>;

export interface Synced {
  remote: string;
  /** Whether this sync put the ledger on the remote. */
  created: boolean;
  /** This clone's records on the remote, or null if it did not publish. */
  published: (Counts & { changed: number }) | null;
  fetched: Counts & { clones: number; unreadable: number };
  /** What else the person should know. */
  messages: string[];
}

function countsOf(records: LedgerRecord[]): Counts {
  const count = (kind: Kind): number => records.filter((record) => record.kind === kind).length;
  return { markers: count('marker'), sessions: count('session'), acks: count('ack') };
}

function whatIsShared(detail: boolean): string {
  return [
    'Anyone who can read the repository can read it. It holds states, check names, counts, sizes, times, agent names,',
    'your git name and email address, commit ids, the reasons for acks, and',
    detail
      ? 'because gate.detail is on, all branch names, the notes of declarations and the names of uncommitted files.'
      : 'the names of branches that the remote has.',
    'It never holds command lines, environment, host names or absolute paths.',
    'From now on `git push` publishes it and `git pull` brings it. To stop: `git config gate.publish never`.',
  ].join(' ');
}

/** The team would otherwise get a killed session as one still at work, under its last green marker. */
async function checkOnTheDead({ store }: Workspace): Promise<void> {
  const dead = (await currentPresences(store)).filter(
    ({ finished, session }) => finished && closedAt(session) === undefined,
  );
  const home = dead
    .map(({ session }) => locate(store.commonDir, session.worktree))
    .find((repo) => typeof repo !== 'string');
  if (home) await refreshDebt(await openWorkspace(store, home));
}

/** `git gate sync`. `patience` is how long the remote, or a person at its password prompt, may stay silent. */
export async function syncLedger(workspace: Workspace, name: string, patience: number): Promise<Synced> {
  const { repo, store, config } = workspace;
  if (hasBrokenSharing(config)) throw new Error(config.problems.join('\n'));
  const remotes = await readRemotes(repo);
  const remote = remotes.find((candidate) => candidate.name === name);
  if (!remote) {
    const known = remotes.map((other) => plain(other.name)).join(', ');
    const next = known
      ? `Name one with \`git gate sync REMOTE\`: ${known}.`
      : 'Add one with `git remote add origin URL`.';
    throw new Error(`there is no remote ${quoted(name, 60)}. ${next}`);
  }
  const adopts = config.remote === 'origin' && !remotes.some((other) => other.name === 'origin');
  const elsewhere = name !== config.remote && !adopts;
  const intent = elsewhere || config.publish === 'never' ? 'fetch' : 'start';
  // First, so that a clone which may read the remote and not write to it still gets the ledger with each fetch.
  if (lacksLedgerRefspec(remote)) await addLedgerRefspec(repo, name);
  if (intent === 'start') await checkOnTheDead(workspace);
  const { found, publication } = await share(workspace, { remote, intent, run: attendedGit(repo, patience) }).catch(
    (error) => {
      throw new Error(
        `not shared with ${name}: ${messageOf(error)}. Nothing is lost in this clone. Check your access to the remote. ${RULES_HINT} Then run \`git gate sync\` again.`,
      );
    },
  );
  if (adopts) await addSetting(repo, 'gate.remote', name);

  const { records, unreadable, failures } = await readOthers(store, await readRefs(repo), name, 'all');
  const created = !found && publication !== undefined;
  const messages = [
    created && `Created refs/notes/gate on ${name}. ${whatIsShared(config.detail)}`,
    adopts && `There is no origin, so gate.remote is now ${name}.`,
    elsewhere &&
      `Nothing was published: that goes only to ${config.remote}. To change it: \`git config gate.remote ${shellWord(name)}\`.`,
    !elsewhere &&
      !publication &&
      'Nothing was published: gate.publish is never. To publish once: `git -c gate.publish=push gate sync`.',
    publication?.renamed && 'A copy of this clone has published under the same id, so this clone took a new one.',
    unreadable.length > 0 && `${counted(unreadable.length, 'note')} could not be read: see \`git gate status\`.`,
    ...failures,
  ].filter((message) => typeof message === 'string');
  return {
    remote: name,
    created,
    published: publication ? { ...countsOf(publication.records), changed: publication.changed } : null,
    fetched: {
      ...countsOf(records),
      clones: new Set(records.map(({ clone }) => clone)).size,
      unreadable: unreadable.length,
    },
    messages,
  };
}

export function syncText({ remote, published, fetched, messages }: Synced): string {
  const list = ({ markers, sessions, acks }: Counts): string =>
    [counted(markers, 'marker'), counted(sessions, 'session'), counted(acks, 'ack')].join(', ');
  return [
    ...(published ? [`Published to ${remote}: ${list(published)} (${published.changed} changed).`] : []),
    fetched.clones > 0
      ? `From ${counted(fetched.clones, 'other clone')}: ${list(fetched)}.`
      : `No other clone has published to ${remote}.`,
    ...messages.map((message) => plain(message, 1000)),
  ].join('\n');
}
