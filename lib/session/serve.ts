import { openWorkspace } from '../config/workspace.ts';
import { reportText } from '../debt/report-text.ts';
import { PROPOSALS } from '../ledger/records.ts';
import { locate } from '../store/identity.ts';
import type { Store } from '../store/records.ts';
import type { Session } from '../store/schemas.ts';
import { declare } from './declare.ts';
import { updateSession } from './dispatch.ts';
import { refreshDebt } from './end.ts';
import type { SessionEvent } from './event.ts';
import { type Request, requestsIn } from './request-line.ts';

const REMEMBERED = 100;

async function serve(store: Store, session: Session, { claim }: Request): Promise<string> {
  if (claim) {
    if (!PROPOSALS.includes(claim.proposal)) return 'the request names no known choice.';
    return (await declare(store, session, { proposal: claim.proposal, note: claim.note, waker: claim.waker })).text;
  }
  const repo = locate(store.commonDir, session.worktree);
  if (typeof repo === 'string') return "the session's worktree is gone.";
  return (
    reportText(await refreshDebt(await openWorkspace(store, repo), session), 5) || 'no debt is left in this worktree.'
  );
}

/** Does what sandboxed commands asked for in a tool's output, and returns the answer for the model. */
export async function serveRequests(
  store: Store,
  session: Session,
  { command = '', output = '' }: SessionEvent,
): Promise<string | undefined> {
  if (requestsIn(session, command, output).length === 0) return undefined;
  let requests: Request[] = [];
  // Taken under the lock, so that a hook which fires twice serves once.
  const current = await updateSession(store, session.id, (saved) => {
    requests = requestsIn(saved, command, output);
    return { ...saved, served: [...(saved.served ?? []), ...requests.map(({ id }) => id)].slice(-REMEMBERED) };
  });
  const answers: string[] = [];
  for (const request of requests) answers.push(`git gate: ${await serve(store, current, request)}`);
  return answers.join('\n') || undefined;
}
