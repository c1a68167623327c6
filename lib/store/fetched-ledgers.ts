import { FETCHED_LEDGERS, type Refs } from '../git/refs.ts';
import { readRemotes } from '../git/remote-config.ts';
import { topOf } from '../git/repo.ts';
import { lastContact } from './last-fetch.ts';
import type { Store } from './records.ts';

export function fetchedLedgerRef(remote: string): string {
  return `${FETCHED_LEDGERS}/${remote}/gate`;
}

export const fetchedLedgerRefs = (tips: Refs['tips']): string[] =>
  tips.names(`${FETCHED_LEDGERS}/`).filter((ref) => ref.endsWith('/gate'));

/**
 * The refs of the fetched ledgers that still count, with that of `remote` first. `git remote remove` leaves a ledger
 * behind, and nothing would ever clear the debt in it.
 */
export async function fetchedLedgers({ commonDir }: Store, { tips }: Refs, remote: string): Promise<string[]> {
  const own = fetchedLedgerRef(remote);
  const ledgers = fetchedLedgerRefs(tips).sort((a, b) => Number(b === own) - Number(a === own));
  // Removing a remote does take its branches, so the usual clone needs no git process here.
  const hasBranches = (): boolean =>
    tips.has(`refs/remotes/${remote}/HEAD`) || tips.names(`refs/remotes/${remote}/`).length > 0;
  // A clone that has never fetched got its ledgers some other way, and has no remote to lose.
  if (ledgers.every((ref) => ref === own && hasBranches()) || !lastContact(commonDir)) return ledgers;
  const configured = (await readRemotes(topOf(commonDir))).map(({ name }) => fetchedLedgerRef(name));
  return ledgers.filter((ref) => configured.includes(ref));
}
