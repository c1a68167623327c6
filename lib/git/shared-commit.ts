import type { NetworkGit } from './network.ts';
import { GATE_IDENTITY, LEDGER_EPOCH } from './objects.ts';
import type { Repo } from './repo.ts';
import { git, gitFailure, tryGit } from './run.ts';

export interface SharedCommit {
  tree: string;
  parent?: string;
  message: string;
  sign: boolean;
}

/** The last second that every git can write as a date. */
const LATEST = Date.UTC(2099, 11, 31) / 1000;

/** Git walks history by date, and slowly where the dates are all equal. Real ones would swamp `git log --all`. */
async function dateAfter(repo: Repo, parent: string | undefined): Promise<string> {
  const last =
    parent && Number(await git(repo, ['rev-list', '-1', '--no-commit-header', '--format=%ct', parent, '--']));
  return `@${last && last < LATEST ? last + 1 : LEDGER_EPOCH} +0000`;
}

/** The gate's own identity stands in where the user has none: git would make one up from the machine's name. */
async function identityEnvironment(repo: Repo): Promise<NodeJS.ProcessEnv> {
  const config = process.env.EMAIL ? [] : ['user.useConfigOnly=true'];
  const fallback = async (role: string): Promise<[string, string][]> =>
    (await tryGit(repo, ['var', `GIT_${role}_IDENT`], { config })).code === 0
      ? []
      : [
          [`GIT_${role}_NAME`, GATE_IDENTITY.name],
          [`GIT_${role}_EMAIL`, GATE_IDENTITY.email],
        ];
  return Object.fromEntries((await Promise.all(['AUTHOR', 'COMMITTER'].map(fallback))).flat());
}

/** A commit that a server's rules take as they take the user's own. `run` has the deadline that a signer needs. */
export async function sharedCommit(
  repo: Repo,
  run: NetworkGit,
  { tree, parent, message, sign }: SharedCommit,
): Promise<string> {
  const [date, identity] = await Promise.all([dateAfter(repo, parent), identityEnvironment(repo)]);
  const args = ['commit-tree', sign ? '-S' : '--no-gpg-sign', ...(parent ? ['-p', parent] : []), '-m', message, tree];
  const result = await run(args, { ...identity, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date });
  if (result.code !== 0) throw gitFailure(args, result);
  return result.stdout.toString().trim();
}
