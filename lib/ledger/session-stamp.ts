import { digest } from '../host/hash.ts';
import type { Proposal, SessionRecord } from './records.ts';

export const SESSION_STAMP_PREFIX = 'session:';

type Stamped = Pick<SessionRecord, 'clone' | 'id' | 'state' | 'head' | 'ended'> & { proposal?: Proposal | null };

/** What a dismissal names. Like a finding's stamp, it changes when the session has something new to say. */
export function sessionStamp({ clone, id, state, proposal, head, ended }: Stamped): string {
  return SESSION_STAMP_PREFIX + digest('sha256', [clone, id, state, proposal, head, ended].join('/')).slice(0, 16);
}
