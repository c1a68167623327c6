import { unattendedGit } from '../git/network.ts';
import { findRemote } from '../git/remote-config.ts';
import type { Repo } from '../git/repo.ts';
import { resolveName } from '../git/run.ts';
import { messageOf } from '../host/errors.ts';
import { plain } from '../host/text.ts';
import { SECOND } from '../host/units.ts';
import { fetchedLedgerRef } from '../store/fetched-ledgers.ts';
import { remoteLedger } from './remote-ledger.ts';

/** `init` may run from a package's `prepare` script, where nobody can type a password or wants to wait. */
const PATIENCE = 15 * SECOND;

/** `git clone` brings no notes, so `init` does. It publishes nothing. Returns what to tell the user if that fails. */
export async function fetchLedgerOnce(repo: Repo, name: string): Promise<string[]> {
  const into = fetchedLedgerRef(name);
  const remote = await findRemote(repo, name);
  if (!remote || (await resolveName(repo, into))) return [];
  try {
    await (await remoteLedger(repo, remote, { run: unattendedGit(repo, PATIENCE), into })).fetch();
    return [];
  } catch (error) {
    return [
      `Your team's sessions could not be fetched from ${name}: ${plain(messageOf(error), 300)}. The next \`git fetch\` brings them.`,
    ];
  }
}
