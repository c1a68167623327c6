import { openWorkspace } from '../config/workspace.ts';
import { reportText } from '../debt/report-text.ts';
import { repoAt } from '../git/repo.ts';
import { PROPOSALS } from '../ledger/records.ts';
import { locate } from '../store/identity.ts';
import type { Store } from '../store/records.ts';
import type { Session } from '../store/schemas.ts';
import { declare } from './declare.ts';
import { dispatch } from './dispatch.ts';
import type { Hook } from './hook.ts';
import { refreshDebt } from './refresh.ts';
import { type Request, requestsIn } from './request-line.ts';
import type { VerifyOrder } from './verify.ts';

async function serve(store: Store, session: Session, { draft, root, advice, verification }: Request): Promise<string> {
  if (draft) {
    const { proposal, note, waker } = draft;
    if (!PROPOSALS.includes(proposal)) return 'the request names no known choice.';
    const repo = root === undefined ? undefined : repoAt(root);
    // The tests and the nudge have run already, inside the sandbox.
    const options = {
      repo: repo?.commonDir === store.commonDir ? repo : undefined,
      advise: async () => advice,
      verify: async (order: VerifyOrder) => (await import('./verify.ts')).adoptVerification(store, order, verification),
    };
    return (await declare(store, session, { proposal, note, waker }, options)).text;
  }
  const repo = locate(store.commonDir, session.worktree);
  if (typeof repo === 'string') return "the session's worktree is gone.";
  const report = await refreshDebt(await openWorkspace(store, repo), { viewer: session });
  return reportText(report, 5) || 'no debt is left in this worktree.';
}

/** Does what sandboxed commands asked for in a tool's output, and returns the answer for the model. */
export async function serveRequests(store: Store, session: Session, hook: Hook): Promise<string | undefined> {
  const requests = requestsIn(session, hook.command ?? '', hook.output ?? '');
  if (requests.length === 0) return undefined;
  // They are taken under the lock, so that a hook which fires twice serves once.
  const { effects } = await dispatch(store, session.id, { kind: 'requests', ids: requests.map(({ id }) => id) });
  const answers: string[] = [];
  for (const request of requests) {
    if (effects.some((effect) => effect.kind === 'serve' && effect.ids.includes(request.id)))
      answers.push(`git gate: ${await serve(store, session, request)}`);
  }
  return answers.join('\n') || undefined;
}
