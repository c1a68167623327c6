import { statSync } from 'node:fs';
import { ifPresent, overwrite, readText, removeFile } from '../host/files.ts';
import { stateDir } from './layout.ts';
import type { Store } from './records.ts';
import type { Session } from './schemas.ts';

// Every hook touches the session's beat file. When the launcher skips an event, it puts the event's kind on
// the first line.

const beatFile = (store: Store, id: string): string => stateDir(store.commonDir, 'beats', id);

/** When the session last showed any sign of life. */
export function lastSeen(store: Store, session: Session): number {
  const beat = ifPresent(() => statSync(beatFile(store, session.id)).mtimeMs) ?? 0;
  return Math.round(Math.max(beat, session.openedAt, session.ended ?? 0));
}

/** Records a sign of life. Returns the kind of the last event that the launcher skipped since the previous call. */
export function beat(store: Store, id: string): string | undefined {
  const skipped = readText(beatFile(store, id))?.split('\n')[0];
  overwrite(beatFile(store, id), '\n');
  return skipped || undefined;
}

export function forgetBeat(store: Store, id: string): void {
  removeFile(beatFile(store, id));
}
