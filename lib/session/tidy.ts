import { statSync } from 'node:fs';
import { ifPresent, listNames } from '../host/files.ts';
import { DAY } from '../host/units.ts';
import { forgetBeat } from '../store/activity.ts';
import { stateDir } from '../store/layout.ts';
import { readRecord } from '../store/records.ts';
import { applyRetention } from '../store/retention.ts';
import { forgetTold } from '../store/told.ts';
import type { Transaction } from '../store/transaction.ts';
import { removeSkipRules } from './launcher-rules.ts';
import { SESSION_TOPICS } from './messages.ts';

/** Applies retention, and removes the private files of what it dropped. */
export function tidy(transaction: Transaction): void {
  const { store } = transaction;
  for (const { id } of applyRetention(transaction)) {
    for (const topic of Object.values(SESSION_TOPICS)) forgetTold(store.commonDir, topic(id));
  }
  // Subagents with ids of their own leave rules and never end.
  for (const id of listNames(stateDir(store.commonDir, 'skip'))) {
    const written = ifPresent(() => statSync(stateDir(store.commonDir, 'skip', id)).mtimeMs) ?? 0;
    if (Date.now() - written < DAY || readRecord(store, 'session', id)) continue;
    removeSkipRules(store, id);
    forgetBeat(store, id);
  }
}
