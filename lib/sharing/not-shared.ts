import type { Config } from '../config/load-config.ts';
import { plain } from '../host/text.ts';
import { formatAge } from '../host/units.ts';
import { lastOutcome } from '../store/publishing.ts';
import type { Store } from '../store/records.ts';

/** A push tells of a failure once. The board and `doctor` show it until a publish succeeds. */
export const NOT_SHARED_TOPIC = 'not-shared';

export const LEDGER_GONE = 'it no longer has a ledger';

/** What to do if the server's words are about one of its rules for commits. */
export const RULES_HINT =
  'If a rule for commits refused it, set user.email, gate.message or gate.sign to what the server accepts.';

export function notSharedText(place: Pick<Store, 'commonDir' | 'disk'>, config: Config): string | undefined {
  const { at = 0, remote, failure } = lastOutcome(place) ?? {};
  if (!failure || remote !== config.remote || config.publish === 'never') return undefined;
  const next =
    failure === LEDGER_GONE
      ? 'If the team wants one, `git gate sync` starts sharing again for everyone'
      : '`git gate sync` tries again';
  return `Your sessions were not shared with ${plain(remote)} ${formatAge(at)}: ${plain(failure, 700)}. ${next}.`;
}
