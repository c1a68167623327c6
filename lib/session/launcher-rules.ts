import { pathOf } from '../store/layout.ts';
import type { Store } from '../store/records.ts';
import type { Session } from '../store/schemas.ts';
import type { TurnEvent } from './events.ts';
import { TURN_HOOKS, type TurnHook } from './hook.ts';
import type { Facts } from './judge-declaration.ts';
import { REQUEST_PREFIX } from './request-line.ts';
import { transition } from './transition.ts';

// The launcher's orders for one session. The first line names the agent, and each other line is a rule:
//   KIND run TEXT    start Node if the payload holds this text
//   KIND defer       note the hook for later, and do not start Node
//   KIND PID         the same, while that process is there
// With no rule, Node starts. So text in a payload can force Node to run, and can never excuse it.

type Rule = [TurnHook, 'run', string] | [TurnHook, 'defer' | number];

const STOP: TurnEvent = { kind: 'stop', fingerprint: '', firedAt: Infinity, at: 0 };

/** Everything that a hook of each kind can turn out to be, unless it holds one of the texts that force Node. */
const READINGS: Record<TurnHook, TurnEvent[]> = {
  prompt: [{ kind: 'prompt' }, { kind: 'prompt', echo: true }, { kind: 'prompt', subagent: true }],
  tool: [{ kind: 'tool' }, { kind: 'tool', declares: true }, { kind: 'tool', subagent: true }],
  permission: [{ kind: 'permission' }, { kind: 'permission', question: 'Another?' }],
  result: [{ kind: 'result' }],
  stop: [STOP, { kind: 'interrupt' }, { kind: 'error' }],
  interrupt: [{ kind: 'interrupt' }],
  error: [{ kind: 'error' }, { kind: 'interrupt' }],
};

function isSame(a: Session, b: Session): boolean {
  const keys = Object.keys({ ...a, ...b }) as (keyof Session)[];
  return keys.every((key) => a[key] === b[key] || JSON.stringify(a[key]) === JSON.stringify(b[key]));
}

/** A hook can wait if, however it is read, the transition does with it just what it does with one that has waited. */
function canWait(session: Session, kind: TurnHook, facts?: Facts): boolean {
  const later = transition(session, { kind: 'deferred', sighting: { kind, at: 0 } }).session;
  return READINGS[kind].every((reading) => {
    const { session: now, effects } = transition(session, { ...reading, sighting: { kind, at: 0 } }, facts);
    return effects.length === 0 && isSame(now, later);
  });
}

export function rulesFor(saved: Session): Rule[] {
  // The timeline plays no part in the answer, and would only be copied.
  const session = { ...saved, activity: { marks: [] } };
  const waker = session.declaration?.waker;
  return [
    ...session.cues.attention.map((cue): Rule => ['tool', 'run', cue]),
    ['result', 'run', REQUEST_PREFIX],
    ...TURN_HOOKS.flatMap((kind): Rule[] => {
      if (canWait(session, kind)) return [[kind, 'defer']];
      return waker && canWait(session, kind, { work: 'not looked at', hasWaker: true }) ? [[kind, waker.pid]] : [];
    }),
  ];
}

/** For a subagent that has an id of its own, and so no session. */
export const DEFER_EVERYTHING = TURN_HOOKS.map((kind): Rule => [kind, 'defer']);

export function hasRules({ commonDir, disk }: Store, id: string): boolean {
  return disk.read(pathOf(commonDir, 'rules', id)) !== undefined;
}

export function writeRules({ commonDir, disk }: Store, id: string, agent: string, rules: Rule[]): void {
  // The launcher makes no directories.
  disk.makeDirectory(pathOf(commonDir, 'events', id));
  disk.write(pathOf(commonDir, 'rules', id), `${[agent, ...rules.map((rule) => rule.join(' '))].join('\n')}\n`);
}
