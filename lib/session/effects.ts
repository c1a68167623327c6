import type { Config } from '../config/load-config.ts';
import { mayPublish } from '../config/may-publish.ts';
import { userConfig } from '../git/config.ts';
import { topOf } from '../git/repo.ts';
import { startWorker } from '../host/self.ts';
import { locate } from '../store/identity.ts';
import { followedTest } from '../store/publishing.ts';
import type { Store } from '../store/records.ts';
import type { Session } from '../store/schemas.ts';
import type { Effect, Step } from './events.ts';
import { startPublisher } from './workers.ts';

export const isReply = ({ kind }: Effect): boolean => kind !== 'notify' && kind !== 'publish';

/**
 * Publishes if the team follows one of these sessions. No git process is spent on a missing `config`: a declaration
 * and an end come with one, and after either of them a session under `always` is followed like any that has pushed.
 */
export function publishFor(store: Store, sessions: Session[], config?: Config): void {
  const [first] = sessions;
  if (!first || (config && !mayPublish(config))) return;
  if (config?.publish !== 'always' && !sessions.some(followedTest(store))) return;
  const worktree = locate(store.commonDir, first.worktree);
  startPublisher(store.commonDir, typeof worktree === 'string' ? undefined : worktree);
}

async function notifyOf({ commonDir }: Store, sessions: Session[], config?: Config): Promise<void> {
  if (sessions.length === 0) return;
  const top = topOf(commonDir);
  const notifies = config ? config.notify : (await userConfig(top, '^gate\\.notify$').catch(() => [])).length > 0;
  for (const { id } of notifies ? sessions : []) startWorker(['worker', 'notify', '--session', id], top.root);
}

/** Carries out the effects that are no reply to an agent. A worker does each, so that none can delay or fail a hook. */
export async function carryOut(store: Store, steps: Step[], config?: Config): Promise<void> {
  if (store.readOnly) return;
  const sessionsWith = (wanted: Effect['kind']): Session[] =>
    steps.filter(({ effects }) => effects.some(({ kind }) => kind === wanted)).map(({ session }) => session);
  publishFor(store, sessionsWith('publish'), config);
  await notifyOf(store, sessionsWith('notify'), config);
}
