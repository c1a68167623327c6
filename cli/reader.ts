import { fstatSync } from 'node:fs';
import type { Workspace } from '../lib/config/workspace.ts';
import type { Reader } from '../lib/debt/report-text.ts';
import { callingSession } from '../lib/session/find-session.ts';

/** A person is at a terminal, and outside every agent's session. In doubt it is an agent, whose advice is the safer. */
export async function readerOf({ store }: Pick<Workspace, 'store'>): Promise<Reader> {
  return fstatSync(1).isCharacterDevice() && !(await callingSession(store)) ? 'person' : 'agent';
}
