import { mkdirSync } from 'node:fs';
import { removeFile, replaceFile } from '../host/files.ts';
import { stateDir } from '../store/layout.ts';
import type { Store } from '../store/records.ts';
import type { Cues, Session } from '../store/schemas.ts';
import type { EventKind } from './event.ts';
import { REQUEST_PREFIX } from './request-line.ts';
import { hasBlocked, isFinal } from './transition.ts';

// The launcher's orders for one session. The first line names the agent, and each other line is a rule:
//   KIND run|skip|PID [TEXT]
// The first rule for the event's kind whose text is in the payload decides. With none, Node starts.
// A pid means skip while that process is there.

type Rule = [EventKind, 'run' | 'skip' | number, string?];

/** A tool call that holds this may make a worktree, which its session then answers for. */
export const WORKTREE_CUE = 'worktree add';

const GATE_EVENTS: EventKind[] = ['tool', 'result', 'prompt', 'stop', 'interrupt', 'error'];

const rulesFile = (store: Store, id: string): string => stateDir(store.commonDir, 'skip', id);

function rulesFor({ governed, state, declaration, turn, briefed, pending, advice, cues }: Session): Rule[] {
  const atWork = state === 'active' && !declaration;
  const parked = state === 'parked' && !declaration?.flaw;
  const idle: Record<string, boolean> = {
    tool: atWork,
    result: state !== 'asking' || declaration !== undefined,
    prompt: atWork && !hasBlocked(turn) && briefed === true && !pending,
    stop: !governed || (!advice && isFinal(declaration)),
    interrupt: !governed,
    error: !governed,
  };
  const skipIf = (kind: EventKind, cue: Cues['task']): Rule[] => (cue ? [[kind, 'skip', cue]] : []);
  return [
    ...[...cues.attention, WORKTREE_CUE].map((cue): Rule => ['tool', 'run', cue]),
    ['result', 'run', REQUEST_PREFIX],
    ...GATE_EVENTS.flatMap((kind): Rule[] => (idle[kind] ? [[kind, 'skip']] : skipIf(kind, cues.subagent))),
    ...(parked ? skipIf('stop', cues.task) : []),
    ...(parked && declaration?.waker ? [['stop', declaration.waker.pid] satisfies Rule] : []),
  ];
}

function write(store: Store, id: string, agent: string, rules: Rule[]): void {
  // The launcher makes no directories.
  mkdirSync(stateDir(store.commonDir, 'beats'), { recursive: true });
  replaceFile(rulesFile(store, id), `${[agent, ...rules.map((rule) => rule.join(' '))].join('\n')}\n`);
}

export function writeSkipRules(store: Store, session: Session): void {
  write(store, session.id, session.agent, rulesFor(session));
}

/** For a subagent that has an id of its own. */
export function skipEverything(store: Store, id: string, agent: string): void {
  write(
    store,
    id,
    agent,
    GATE_EVENTS.map((kind) => [kind, 'skip']),
  );
}

export function removeSkipRules(store: Store, id: string): void {
  removeFile(rulesFile(store, id));
}
