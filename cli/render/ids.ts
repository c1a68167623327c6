import type { Board } from '../../lib/board/types.ts';
import { groupBy } from '../../lib/host/groups.ts';
import { SHORT_ID_LENGTH } from '../../lib/session/find-session.ts';

/** Cuts an id as git does, to a start that no other has. Ids that begin with a time share their first characters. */
export function shortener({ sessions, markers, retired, acks }: Board): (id: string) => string {
  const ids = [...sessions, ...markers, ...retired, ...acks].map(({ id }) => id);
  const sharing = groupBy(ids, (id) => id.slice(0, SHORT_ID_LENGTH));
  return (id) => {
    let length = SHORT_ID_LENGTH;
    for (const other of sharing.get(id.slice(0, SHORT_ID_LENGTH)) ?? []) {
      while (other !== id && length < id.length && other.startsWith(id.slice(0, length))) length++;
    }
    return id.slice(0, length);
  };
}
