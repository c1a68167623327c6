import { processesAtEnd } from '../evidence/watch-agent.ts';
import { fileClock } from '../store/fired.ts';
import type { Store } from '../store/records.ts';
import type { Session } from '../store/schemas.ts';
import { dispatch } from './dispatch.ts';
import type { Hook } from './hook.ts';

/** From here on the session counts as over, so the next start finishes the job if this process is killed. */
export async function endSession(store: Store, session: Session, how: Pick<Hook, 'byPerson' | 'cause'>): Promise<void> {
  const { byPerson, cause } = how;
  const sighting = { kind: 'end', at: fileClock(store) };
  await dispatch(store, session.id, { kind: 'end', sighting, spawned: await processesAtEnd(session), byPerson, cause });
}
