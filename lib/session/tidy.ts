import { statSync } from 'node:fs';
import { ifPresent, listNames } from '../host/files.ts';
import { stateDir } from '../host/private-dir.ts';
import { forgetTold } from '../host/told.ts';
import { DAY } from '../host/units.ts';
import { forgetBeat } from '../ledger/heartbeat.ts';
import { applyRetention } from '../ledger/retention.ts';
import { getOwn } from '../ledger/store.ts';
import type { Transaction } from '../ledger/transaction.ts';
import { removeSkipRules } from './skip.ts';
import { SESSION_TOPICS } from './stop-texts.ts';

/** Applies retention, and removes the private files of what it dropped. */
export function tidy(transaction: Transaction): void {
  const { store } = transaction;
  for (const { id } of applyRetention(transaction)) {
    for (const topic of Object.values(SESSION_TOPICS)) forgetTold(store.commonDir, topic(id));
  }
  // Subagents with ids of their own leave rules and never end.
  for (const id of listNames(stateDir(store.commonDir, 'skip'))) {
    const written = ifPresent(() => statSync(stateDir(store.commonDir, 'skip', id)).mtimeMs) ?? 0;
    if (Date.now() - written < DAY || getOwn(store, 'session', id)) continue;
    removeSkipRules(store, id);
    forgetBeat(store, id);
  }
}
