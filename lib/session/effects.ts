import { loadConfig } from '../config/load-config.ts';
import { topOf } from '../git/repo.ts';
import { locate } from '../store/identity.ts';
import { followedTest } from '../store/publishing.ts';
import type { Store } from '../store/records.ts';
import type { Session } from '../store/schemas.ts';
import type { Effect, Step } from './events.ts';
import { startPublisher, startWorker } from './workers.ts';

export const isReply = ({ kind }: Effect): boolean => !['notify', 'publish', 'split', 'rejoin'].includes(kind);

/** Publishes if the team follows one of these sessions. Under `always` it follows them all. */
export function publishFor(store: Store, sessions: Session[], always: boolean): void {
  const [first] = sessions;
  if (!first || !(always || sessions.some(followedTest(store)))) return;
  const worktree = locate(store.commonDir, first.worktree);
  startPublisher(store.commonDir, typeof worktree === 'string' ? undefined : worktree);
}

export interface Settings {
  notify?: string;
  publish?: string;
}

async function settingsFor(store: Store, { worktree }: Session): Promise<Settings> {
  const repo = locate(store.commonDir, worktree);
  return loadConfig(typeof repo === 'object' ? repo : topOf(store.commonDir), store).catch(() => ({}));
}

/** Carries out the effects that are no reply to an agent. A worker does each, so that none can delay or fail a hook. */
export async function carryOut(store: Store, steps: Step[], config?: Settings): Promise<void> {
  const sessionsWith = (wanted: Effect['kind']): Session[] =>
    steps.filter(({ effects }) => effects.some(({ kind }) => kind === wanted)).map(({ session }) => session);
  const [needy, news] = [sessionsWith('notify'), sessionsWith('publish')];
  if (store.readOnly || needy.length + news.length === 0) return;
  const top = topOf(store.commonDir);
  // A withdrawal is worth no git process: under `always`, its declaration has had the session followed already.
  const asker = needy[0] ?? news.find(({ declaration }) => declaration);
  const { notify, publish }: Settings = config ?? (asker ? await settingsFor(store, asker) : {});
  if (publish !== 'never') publishFor(store, news, publish === 'always');
  for (const { id } of notify ? needy : []) void startWorker(['notify', '--session', id], top.root);
}
