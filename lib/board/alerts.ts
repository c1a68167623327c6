import { CONFIG_FILE } from '../config/read-settings.ts';
import type { Workspace } from '../config/workspace.ts';
import { brokenLinks } from '../git/broken-links.ts';
import { LEDGER_REF } from '../git/refs.ts';
import { lacksLedgerRefspec } from '../git/remote-config.ts';
import { counted, shellWord } from '../host/text.ts';
import { notSharedText } from '../sharing/not-shared.ts';
import { fetchedLedgerRef } from '../store/fetched-ledgers.ts';
import { lastFetch } from '../store/last-fetch.ts';
import { ledgerTips } from '../store/team-notes.ts';
import { isCurrent } from './attention.ts';
import type { Team } from './team-rows.ts';
import type { BoardMarker, BoardSession } from './types.ts';

// The `!` lines at the top of a clone's board.

/** This clone's own rows. */
interface Local {
  markers: BoardMarker[];
  sessions: BoardSession[];
}

const sentences = (...texts: (string | false | undefined)[]): string[] => texts.flatMap((text) => text || []);

/** Why this clone may not know of all the debt there is. Each of these fails `--strict`. */
export function doubtsOf({ refs, config }: Workspace, { markers, sessions }: Local): string[] {
  const unchecked = sessions.filter(({ ended, liveness }) => ended === undefined && liveness === 'gone').length;
  const stale = markers.filter(({ stale, removed }) => stale && !removed).length;
  return sentences(
    ...config.problems,
    ledgerTips(refs).length === 0 &&
      markers.length + sessions.length === 0 &&
      `Nothing has been recorded here yet. After \`git gate init\`, sessions are recorded and \`git fetch\` brings the team's. To read the team's without it: \`git fetch ${shellWord(config.remote)} +${LEDGER_REF}:${LEDGER_REF}\`.`,
    unchecked > 0 &&
      `${counted(unchecked, 'session has', 'sessions have')} gone without a check of what was left. Run \`git gate end\`.`,
    stale > 0 && `${counted(stale, 'worktree needs', 'worktrees need')} to be checked again. Run \`git gate end\`.`,
  );
}

/** What is wrong and hides no debt. A new kind of warning is one more sentence in this list. */
export function warningsOf({ store, refs, config }: Workspace, local: Local, team: Team, noBase?: string): string[] {
  const name = config.remote;
  const listed = [...local.sessions.filter(isCurrent), ...local.markers.filter(({ state }) => state === 'debt')];
  const mayLackTeam = team.clones.length === 0 && local.markers.length > 0;
  return sentences(
    notSharedText(store, config),
    ...brokenLinks(
      listed.flatMap(({ linked, path }) => (linked && path) || []),
      refs,
      config.remote,
    ).map(({ finding, fix }) => `${finding}. ${fix}`),
    noBase && Boolean(config.base || local.sessions.length) && `Ahead and behind are unknown: ${noBase}.`,
    refs.tips.has(fetchedLedgerRef(name)) &&
      lacksLedgerRefspec({ name, fetch: config.refspecsOf(name) }) &&
      "`git fetch` no longer brings the team's sessions, so these may be old. `git gate sync` mends that.",
    mayLackTeam &&
      lastFetch(store.commonDir, config.remote).onlyCloned &&
      "These are only your own sessions, since cloning does not bring the team's. `git fetch` does, in a clone that has run `git gate init`.",
    ...config.ignored.map((key) => `${key} in ${CONFIG_FILE} has no effect: set it in your own git config.`),
  );
}
