import { ADAPTERS } from '../../lib/agents/list.ts';
import { isWritable } from '../../lib/git/access.ts';
import { requireRepo } from '../../lib/git/repo.ts';
import { PROPOSALS } from '../../lib/ledger/records.ts';
import { declare as declareFor, draftOf } from '../../lib/session/declare.ts';
import { declaringSession } from '../../lib/session/find-session.ts';
import { CHOICES, DECLARE_LAST } from '../../lib/session/messages.ts';
import { nudge } from '../../lib/session/nudge.ts';
import { hasHooks, requestText } from '../../lib/session/request-line.ts';
import { worktreeOf } from '../../lib/store/identity.ts';
import { openStore } from '../../lib/store/open-store.ts';
import { isReady } from '../../lib/store/schemas.ts';
import { command, jsonOption } from '../command.ts';
import { print, printJson, warn } from '../output.ts';

const SENT_OUTPUT = 400;

export const declare = command({
  usage: 'declare <choice>',
  describe: "Say where the session's work stands",
  hint: `The choices:\n${CHOICES}`,
  options: (yargs) =>
    yargs
      .parserConfiguration({ 'nargs-eats-options': true, 'duplicate-arguments-array': false, 'parse-numbers': false })
      .positional('choice', { choices: PROPOSALS, demandOption: true })
      .option('message', { alias: 'm', type: 'string', nargs: 1, describe: 'A note; ask and park need one' })
      .option('session', { type: 'string', nargs: 1, describe: "The session, if it is not the caller's own" })
      .option('pid', { type: 'number', nargs: 1, describe: 'For park: the job that will wake the session' })
      .option('C', { type: 'string', nargs: 1, describe: "The session's repository, if you have left it" })
      .option('json', jsonOption)
      .epilogue(`The choices:\n${CHOICES}\n\n${DECLARE_LAST}`),
  async run({ choice, message, session: named, pid, C: directory = '.', json }) {
    const repo = requireRepo(directory);
    const store = await openStore(repo, isWritable(repo.commonDir) ? 'write' : 'read');
    const caller = await declaringSession(store, await worktreeOf(store, repo), named, ADAPTERS);
    if (store.readOnly && !hasHooks(caller))
      throw new Error(`${repo.commonDir} is read-only, and this session has no hook to record for it.`);
    const draft = await draftOf(caller, choice, message, pid);
    const { session, declaration, text, advice, verification } = await declareFor(store, caller, draft, {
      repo,
      verify: async (order) =>
        (await import('../../lib/session/verify.ts')).verify(store, order, {
          show: warn,
          wantsAll: process.stderr.isTTY,
        }),
      advise: (judged, facts) => nudge(store, judged, facts),
    });

    // The model has read the output already, and now reads this line too.
    const sent = verification && { ...verification, output: verification.output.slice(-SENT_OUTPUT) };
    const request = store.readOnly
      ? requestText(session, { draft, root: repo.root, advice, verification: sent })
      : undefined;
    const { id, state } = session;
    const holds = !declaration.flaw;
    if (json)
      printJson({
        id,
        state,
        proposal: choice,
        holds,
        ready: isReady(session),
        verified: declaration.verified ?? null,
        reason: declaration.reason,
        text,
        request,
      });
    else {
      print(request ?? (holds ? text : ''));
      if (!holds) warn(`git gate: ${text}`);
    }
    return holds ? 0 : 1;
  },
});
