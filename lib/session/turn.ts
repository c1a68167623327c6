import { statSync } from 'node:fs';
import { findRepo } from '../git/repo.ts';
import { cliCommand, processStart } from '../host/self.ts';
import { shellWord } from '../host/text.ts';
import { beat } from '../store/activity.ts';
import type { Store } from '../store/records.ts';
import type { Session } from '../store/schemas.ts';
import { tellOnce } from '../store/told.ts';
import { updateSession } from './dispatch.ts';
import type { Reply, SessionEvent } from './event.ts';
import { declares } from './gate-command.ts';
import { BLOCK_PREFIX, blockText, SESSION_TOPICS } from './messages.ts';
import { nudge } from './nudge.ts';
import { type Gathered, gatherFacts } from './read-facts.ts';
import { afterSkipped, type GateEvent, type Step, step } from './transition.ts';

function sizeOf(path: string | undefined): number | undefined {
  try {
    return path ? statSync(path).size : undefined;
  } catch {
    // The stop is gated all the same.
    return undefined;
  }
}

function gateEvent(event: SessionEvent): GateEvent {
  const { kind, prompt = '', asksUser = false, command = '', fingerprint = '', transcript } = event;
  if (kind === 'prompt') return { kind, echo: prompt.includes(BLOCK_PREFIX) };
  if (kind === 'tool') return { kind, asksUser, declares: declares(command) };
  if (kind === 'result') return { kind, asksUser };
  if (kind === 'stop')
    return { kind, fingerprint, progress: sizeOf(transcript), firedAt: processStart(), now: Date.now() };
  return { kind: kind === 'error' ? 'error' : 'interrupt' };
}

function declareCommand({ commonDir }: Store, { id, worktree }: Session, { cwd }: SessionEvent): string {
  const wandered = cwd !== undefined && findRepo(cwd)?.commonDir !== commonDir;
  return `${cliCommand()} declare --session ${id}${wandered ? ` -C ${shellWord(worktree.root)}` : ''}`;
}

/** Puts one event of a turn through the gates and saves the result. If that fails it throws, and nothing is blocked. */
export async function takeTurn(store: Store, session: Session, event: SessionEvent): Promise<Reply> {
  const skipped = beat(store, session.id);
  const hasTasks = event.hasTasks ?? false;
  const needsFacts = step(afterSkipped(session, skipped), gateEvent(event)) === 'needs facts';
  const facts: Gathered | undefined = needsFacts
    ? await gatherFacts(store, session, session.declaration, hasTasks)
    : undefined;

  let block: Step['block'];
  let advice: string | undefined;
  const saved = await updateSession(store, session.id, (stored) => {
    const current = afterSkipped(stored, skipped);
    // Facts gathered for one claim say nothing of another that has replaced it since.
    const result = step(
      current,
      gateEvent(event),
      stored.declaration?.at === session.declaration?.at ? facts : undefined,
    );
    if (result === 'needs facts') return current;
    block = result.block;
    const next: Session = { ...current, ...result.record, ...facts?.position };
    if (event.kind !== 'stop') return next.declaration ? next : { ...next, advice: undefined };
    advice = current.advice;
    return { ...next, hasTasks, advice: undefined };
  });

  if (block) {
    const teach = tellOnce(store.commonDir, SESSION_TOPICS.teaching(session.id));
    return {
      block: blockText(declareCommand(store, saved, event), block === 'commit' ? saved.declaration : undefined, teach),
    };
  }
  return { advice: advice ?? (facts && (await nudge(facts, saved.declaration))) };
}
