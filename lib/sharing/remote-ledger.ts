import type { NetworkGit } from '../git/network.ts';
import { blobFetch } from '../git/partial.ts';
import { LEDGER_REF } from '../git/refs.ts';
import type { RemoteConfig } from '../git/remote-config.ts';
import type { Repo } from '../git/repo.ts';
import { git, NO_HOOKS, resolveName } from '../git/run.ts';
import { type SharedCommit, sharedCommit } from '../git/shared-commit.ts';
import { clearAbandonedLock } from '../git/swap-ref.ts';
import type { ExecResult } from '../host/exec.ts';
import { plain, quoted } from '../host/text.ts';
import { recordFetch } from '../store/last-fetch.ts';
import type { RemoteBranches } from './remote-names.ts';

export interface RemoteLedger {
  /** The ledger's tip, or nothing if the remote has no ledger. */
  fetch(): Promise<string | undefined>;
  branches(): Promise<RemoteBranches>;
  commit(commit: SharedCommit): Promise<string>;
  /** Never forces. Returns why it failed, if it did. */
  push(commit: string): Promise<string | undefined>;
}

export interface Route {
  run: NetworkGit;
  /** The ref that holds what was fetched. Its name ends in `/gate`. */
  into: string;
  /** Leaves the clone's view of the remote as it is. */
  background?: boolean;
}

// Each of these overrules a setting that would make the exchange touch more than the one ref.
const FETCH = [
  ...['fetch', '--progress', '--refmap=', '--prune', '--no-prune-tags', '--no-tags', '--no-recurse-submodules'],
  ...['--no-write-fetch-head', '--no-auto-maintenance', '--no-write-commit-graph'],
];
const PUSH = [
  ...['-c', 'push.pushOption=', 'push', '--porcelain'],
  ...['--no-verify', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'],
];

const PROGRESS = /\d+% \(\d+\/\d+\)|^(Enumerating|Counting) objects|^Total \d+ /;

/** What the server's hooks printed, then what git made of it. These are others' words, so they are quoted. */
function reasonOf({ code, stdout, stderr }: ExecResult): string {
  const lines = stderr.split(/[\r\n]+/).map((line) => line.trim());
  const said = lines
    .flatMap((line) => /^remote: *(.*\w.*)/.exec(line)?.[1] ?? [])
    .filter((line) => !PROGRESS.test(line));
  const rejection = /^!\t[^\t]*\t(.*)$/m.exec(stdout.toString())?.[1];
  const cause = lines.find((line) => /^(fatal|error|ssh): |Permission denied|verification failed/.test(line));
  const verdict = rejection ?? cause?.replace(/^(fatal|error): /, '') ?? `git exited with ${code}`;
  return quoted([plain([...new Set(said)].join(' '), 400), verdict].join(' ').trim(), 600);
}

/** The ledger is fetched from where it is pushed to, so that a separate push URL never gets one uninvited. */
export async function remoteLedger(repo: Repo, remote: RemoteConfig, route: Route): Promise<RemoteLedger> {
  const { name, partial } = remote;
  const { run, into, background } = route;
  const [fetchUrl, pushUrls] = await Promise.all([
    git(repo, ['remote', 'get-url', '--', name]),
    git(repo, ['remote', 'get-url', '--push', '--all', '--', name]),
  ]);
  const [url = fetchUrl] = pushUrls.split('\n');
  const source = url === fetchUrl ? name : url;
  // Pushing to a remote by its name also moves the refs that its fetch refspecs name.
  const target = !background && pushUrls === fetchUrl ? name : url;

  const succeed = async (args: string[]): Promise<string> => {
    const result = await run(['-c', NO_HOOKS, ...args]);
    if (result.code !== 0) throw new Error(reasonOf(result));
    return result.stdout.toString();
  };
  return {
    async fetch() {
      await clearAbandonedLock(repo.commonDir, into, false);
      await succeed([...FETCH, '--', source, `+${LEDGER_REF}*:${into}*`]);
      const tip = await resolveName(repo, into);
      if (tip && !background) recordFetch(repo.commonDir);
      if (tip && partial) await succeed(blobFetch(tip));
      return tip;
    },
    async branches() {
      const listing = await succeed(['ls-remote', '--heads', '--', source]);
      return new Map(
        [...listing.matchAll(/(\w+)\trefs\/heads\/(.*)/g)].map(([, tip = '', branch = '']) => [branch, tip]),
      );
    },
    commit: (commit) => sharedCommit(repo, run, commit),
    async push(commit) {
      // Progress shows `sync` that a slow push is alive. Nobody reads a worker's.
      const progress = background ? [] : ['--progress'];
      const notMirror = ['-c', `remote.${name}.mirror=false`];
      const result = await run([
        '-c',
        NO_HOOKS,
        ...notMirror,
        ...PUSH,
        ...progress,
        '--',
        target,
        `${commit}:${LEDGER_REF}`,
      ]);
      return result.code === 0 ? undefined : reasonOf(result);
    },
  };
}

export async function deleteRef(repo: Repo, ref: string): Promise<void> {
  await git(repo, ['update-ref', '-d', ref], { config: [NO_HOOKS] });
}
