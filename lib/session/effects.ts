import type { Config } from '../config/load-config.ts';
import { userConfig } from '../git/config.ts';
import { topOf } from '../git/repo.ts';
import { startWorker } from '../host/self.ts';
import type { Store } from '../store/records.ts';
import type { Step } from './events.ts';

/** Carries out the effects that are no reply to an agent. A worker does each, so that none can delay or fail a hook. */
export async function carryOut({ commonDir, readOnly }: Store, steps: Step[], config?: Config): Promise<void> {
  const needy = steps.filter(({ effects }) => effects.some(({ kind }) => kind === 'notify'));
  if (needy.length === 0 || readOnly) return;
  const top = topOf(commonDir);
  const notifies = config ? config.notify : (await userConfig(top, '^gate\\.notify$').catch(() => [])).length > 0;
  for (const { session } of notifies ? needy : []) startWorker(['worker', 'notify', '--session', session.id], top.root);
}
