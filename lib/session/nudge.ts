import { basename } from 'node:path';
import { runConfigured, UNTRUSTED_NOTICE } from '../config/trust.ts';
import { messageOf } from '../host/errors.ts';
import { plain, plainLines } from '../host/text.ts';
import { SECOND } from '../host/units.ts';
import { told } from '../store/cache.ts';
import { logError } from '../store/error-log.ts';
import type { Store } from '../store/records.ts';
import type { Declaration } from '../store/schemas.ts';
import type { ReadFacts } from './read-facts.ts';

const TIMEOUT = 30 * SECOND;
const MAX_LINES = 30;

/** Runs `gate.nudge` once a commit on a `merge` or `done` that holds. What it prints is advice and never blocks. */
export async function nudge(
  store: Store,
  { proposal, commit }: Declaration,
  { found }: ReadFacts,
): Promise<string | undefined> {
  if (!found?.config.nudge || !commit || (proposal !== 'merge' && proposal !== 'done')) return undefined;
  const { repo, config } = found;
  const advised = told(store, `nudge ${basename(repo.gitDir)}`);
  if (!advised.tell([commit])) return undefined;
  try {
    const result = await runConfigured(repo, found.config.nudge, config.committed.nudge ?? false, TIMEOUT);
    if (result === 'untrusted') {
      advised.forget();
      return told(store, 'untrusted nudge').tell([commit]) ? `gate.nudge: ${UNTRUSTED_NOTICE}.` : undefined;
    }
    const lines = plainLines(`${result.stdout}\n${result.stderr}`).filter((line) => line.trim());
    const shown = lines.slice(0, MAX_LINES).map((line) => `> ${plain(line, 300)}`);
    return lines.length > 0 ? ['Advice from gate.nudge, which blocks nothing:', ...shown].join('\n') : undefined;
  } catch (error) {
    logError(repo.commonDir, 'nudge', error);
    return `gate.nudge gave no advice: ${messageOf(error)}.`;
  }
}
