import { join } from 'node:path';
import { userConfig } from '../../git/config.ts';
import { LEDGER_REF } from '../../git/refs.ts';
import { addSetting, removeSetting } from '../../git/remote-config.ts';
import type { Repo } from '../../git/repo.ts';
import type { Step } from '../plan.ts';

// Some people fetch or push all notes without force. The local ledger is never a fast-forward of the remote's, nor the
// other way round, so each of their pulls and pushes would fail on it.

const ALL_NOTES = /^refs\/(notes\/)?\*(:refs\/(notes\/)?\*)?$/;
/** The `*` lets a remote lack the ref. Placed there, it forces no other notes. */
const FORCED_FETCH = '+refs/note*s/gate:refs/note*s/gate';
const NO_PUSH = `^${LEDGER_REF}`;

export const isNotesGuard = (refspec: string): boolean => [FORCED_FETCH, NO_PUSH].includes(refspec);

export async function planNotesGuards(repo: Repo): Promise<Step[]> {
  const entries = await userConfig(repo, '^remote\\..*\\.(fetch|push)$');
  return entries.flatMap(({ key, value = '', file }): Step[] => {
    const guard = key.endsWith('.push') ? NO_PUSH : value.includes(':') && FORCED_FETCH;
    const isGuarded = entries.some((entry) => entry.key === key && entry.value === guard);
    if (!guard || isGuarded || !ALL_NOTES.test(value)) return [];
    const apply = async (): Promise<void> => {
      await addSetting(repo, key, guard);
      if (guard === NO_PUSH || file !== join(repo.commonDir, 'config')) return;
      // Of two refspecs for one ref, git obeys the first.
      await removeSetting(repo, key, value);
      await addSetting(repo, key, value);
    };
    return [{ summary: `add ${guard} to ${key}, so that ${value} does not fail on the ledger`, apply }];
  });
}
