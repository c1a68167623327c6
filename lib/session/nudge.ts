import { runConfigured, UNTRUSTED_NOTICE } from '../config/trust.ts';
import { messageOf } from '../host/errors.ts';
import { plain, plainLines } from '../host/text.ts';
import { SECOND } from '../host/units.ts';
import { logError } from '../store/error-log.ts';
import type { Declaration } from '../store/schemas.ts';
import { forgetTold, tellOnce } from '../store/told.ts';
import type { Gathered } from './read-facts.ts';

const TIMEOUT = 30 * SECOND;
const MAX_LINES = 30;

/** Runs `gate.nudge` once a commit on a `merge` or `done` that holds. What it prints is advice and never blocks. */
export async function nudge({ found }: Gathered, declaration: Declaration | undefined): Promise<string | undefined> {
  const { proposal, flaw, commit } = declaration ?? {};
  if (!found?.config.nudge || !commit || flaw || (proposal !== 'merge' && proposal !== 'done')) return undefined;
  const { repo, config } = found;
  const topic = `nudge ${repo.gitDir.split('/').at(-1)}`;
  if (!tellOnce(repo.commonDir, topic, [commit])) return undefined;
  try {
    const result = await runConfigured(repo, found.config.nudge, config.committed.nudge ?? false, TIMEOUT);
    if (result === 'untrusted') {
      forgetTold(repo.commonDir, topic);
      return tellOnce(repo.commonDir, 'untrusted-nudge', [commit]) ? `gate.nudge: ${UNTRUSTED_NOTICE}.` : undefined;
    }
    const lines = plainLines(`${result.stdout}\n${result.stderr}`).filter((line) => line.trim());
    const shown = lines.slice(0, MAX_LINES).map((line) => `> ${plain(line, 300)}`);
    return lines.length > 0 ? ['Advice from gate.nudge, which blocks nothing:', ...shown].join('\n') : undefined;
  } catch (error) {
    logError(repo.commonDir, 'nudge', error);
    return `gate.nudge gave no advice: ${messageOf(error)}.`;
  }
}
