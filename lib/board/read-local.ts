import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Workspace } from '../config/workspace.ts';
import { BRANCHES } from '../git/refs.ts';
import { listNames } from '../host/files.ts';
import { DAY } from '../host/units.ts';
import { cache } from '../store/cache.ts';
import { fileClock } from '../store/fired.ts';
import { locate } from '../store/identity.ts';
import { storeDir } from '../store/layout.ts';
import { readLedgerState } from '../store/ledger-state.ts';
import { checkWholeStore } from '../store/reconcile.ts';
import { allRecords, currentSessions, isSettled, type Store, settledSessions } from '../store/records.ts';
import type { Session } from '../store/schemas.ts';
import { withoutPastChats, withoutReplaced } from './past-chats.ts';
import { type Extent, RECENT_RECORDS } from './read-team.ts';

// Which of this clone's sessions a board needs. Most are long over, so the choice is kept until another one settles.

export interface LocalSessions {
  sessions: Session[];
  omitted: number;
}

/** `gone` names the branches that sessions were left out for the lack of. */
const Choice = v.object({ key: v.string(), ids: v.array(v.string()), omitted: v.number(), gone: v.array(v.string()) });

/** Every one, with any damaged record rebuilt. The check reads them all again, so it runs only if one is missing. */
async function wholeSessions(store: Store): Promise<Session[]> {
  let records = allRecords(store);
  if (records.length !== readLedgerState(store)?.count)
    records = await checkWholeStore(store).then(() => allRecords(store));
  return records.filter((record) => record.kind === 'session').filter(({ unlisted }) => !unlisted);
}

/** Whether it is over a day old, and both its branch and its worktree have gone. */
function isPutAway({ store, refs }: Workspace, { at = 0, branch, worktree }: Session): boolean {
  if (Date.now() - at < DAY || refs.tips.has(`refs/heads/${branch}`)) return false;
  return locate(store.commonDir, worktree) === 'removed';
}

function choose(workspace: Workspace, settled: Session[], extent: Extent): Session[] {
  if (extent === 'recent') return withoutPastChats(settled, RECENT_RECORDS);
  return withoutReplaced(withoutPastChats(settled, 1)).filter((session) => !isPutAway(workspace, session));
}

export async function readLocalSessions(workspace: Workspace, extent: Extent): Promise<LocalSessions> {
  const { store, refs } = workspace;
  if (extent === 'all') return { sessions: await wholeSessions(store), omitted: 0 };
  // The open ones come first, since one that settles meanwhile then changes the key.
  const current = currentSessions(store).filter(({ unlisted }) => !unlisted);
  // A record is always written by a rename, which changes its directory's time.
  const changedAt = statSync(storeDir(store.commonDir, 'session'), { throwIfNoEntry: false })?.ctimeMs ?? 0;
  const places = extent === 'local' ? listNames(join(store.commonDir, 'worktrees')) : [];
  const key = [changedAt, ...places].join(' ');
  const file = cache(store, `choice ${extent}`, Choice);

  const saved = store.readOnly ? undefined : file.read();
  const holds = saved?.key === key && !saved.gone.some((branch) => refs.tips.has(BRANCHES + branch));
  const chosen = holds ? settledSessions(store, saved.ids, extent) : [];
  if (holds && chosen.length === saved.ids.length)
    return {
      sessions: [...chosen.filter(({ id }) => !current.some((one) => one.id === id)), ...current],
      omitted: saved.omitted,
    };

  // A second change within one tick of the clock would leave the directory's time as it is.
  const isDated = !store.readOnly && fileClock(store) > changedAt;
  const all = await wholeSessions(store);
  const settled = all.filter(isSettled);
  const kept = choose(workspace, settled, extent);
  const omitted = settled.length - kept.length;
  const branches = new Set(extent === 'local' ? settled.flatMap(({ branch }) => branch ?? []) : []);
  const gone = [...branches].filter((branch) => !refs.tips.has(BRANCHES + branch));
  if (isDated && omitted > 0) file.write({ key, ids: kept.map(({ id }) => id), omitted, gone });
  return { sessions: [...kept, ...all.filter((session) => !isSettled(session))], omitted };
}
