import { userConfig } from './config.ts';
import { FETCHED_LEDGERS, LEDGER_REF } from './refs.ts';
import type { Repo } from './repo.ts';
import { git } from './run.ts';

export interface RemoteConfig {
  name: string;
  fetch: string[];
  /** A partial clone's remote, whose fetches leave blobs behind. */
  partial: boolean;
}

export async function readRemotes(repo: Repo): Promise<RemoteConfig[]> {
  const entries = await userConfig(repo, '^remote\\..*\\.(url|fetch|promisor)$', (key) => key.endsWith('.promisor'));
  const values = (name: string, key: string): string[] =>
    entries.flatMap((entry) => (entry.key === `remote.${name}.${key}` ? (entry.value ?? 'true') : []));
  const names = new Set(entries.flatMap(({ key }) => /^remote\.(.*)\.url$/.exec(key)?.[1] ?? []));
  return [...names].map((name) => ({
    name,
    fetch: values(name, 'fetch'),
    partial: values(name, 'promisor').at(-1) === 'true',
  }));
}

export async function findRemote(repo: Repo, name: string): Promise<RemoteConfig | undefined> {
  return (await readRemotes(repo)).find((remote) => remote.name === name);
}

/** Whether a plain `git push` goes to this remote, from some branch, though it pulls from another. */
export async function isPushDefault(repo: Repo, name: string): Promise<boolean> {
  return (await userConfig(repo, '^(remote\\.pushdefault|branch\\..*\\.pushremote)$')).some(
    ({ value }) => value === name,
  );
}

/** Without the `*`, a remote that lacks the ref would fail every fetch. */
export function ledgerRefspec(remote: string): string {
  return `+${LEDGER_REF}*:${FETCHED_LEDGERS}/${remote}/gate*`;
}

export function isLedgerRefspec(refspec: string): boolean {
  return refspec.startsWith(`+${LEDGER_REF}*:${FETCHED_LEDGERS}/`);
}

/**
 * A mirror fetches every ref already, and git refuses two sources for one destination. A bare clone has no refspec, and
 * with one its `git pull` would no longer take the remote's HEAD.
 */
export function lacksLedgerRefspec({ name, fetch }: Pick<RemoteConfig, 'name' | 'fetch'>): boolean {
  return fetch.length > 0 && !fetch.includes(ledgerRefspec(name)) && !fetch.includes('+refs/*:refs/*');
}

export async function addSetting(repo: Repo, key: string, value: string): Promise<void> {
  await git(repo, ['config', '--local', '--add', key, value]);
}

export async function removeSetting(repo: Repo, key: string, value: string): Promise<void> {
  await git(repo, ['config', '--local', '--fixed-value', '--unset-all', key, value]);
}

export function addLedgerRefspec(repo: Repo, remote: string): Promise<void> {
  return addSetting(repo, `remote.${remote}.fetch`, ledgerRefspec(remote));
}
