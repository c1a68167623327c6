import fc from 'fast-check';
import { judge } from '../../lib/session/judge-declaration.ts';
import { transition } from '../../lib/session/transition.ts';

// Random lives of one session, played through the pure transition against a model of its worktree.

const act = (name, fields = {}) => fc.record({ do: fc.constant(name), ...fields });

export const action = fc.oneof(
  { weight: 6, arbitrary: act('stop', { firings: fc.integer({ min: 1, max: 3 }), echo: fc.boolean() }) },
  { weight: 5, arbitrary: act('declare', { proposal: fc.constantFrom('merge', 'done', 'close', 'ask', 'park') }) },
  { weight: 4, arbitrary: act('prompt') },
  { weight: 4, arbitrary: fc.constantFrom('tool', 'result', 'subagent', 'question', 'permission').chain(act) },
  { weight: 4, arbitrary: fc.constantFrom('dirty', 'commit').chain(act) },
  { weight: 2, arbitrary: fc.constantFrom('break', 'conflict').chain(act) },
  { weight: 2, arbitrary: fc.constantFrom('interrupt', 'error', 'resume').chain(act) },
  { weight: 1, arbitrary: act('end', { byPerson: fc.boolean() }) },
  { weight: 1, arbitrary: act('exit', { code: fc.constantFrom(0, 1, 124, 130) }) },
  { weight: 2, arbitrary: act('checked', { owing: fc.boolean() }) },
);

export const life = fc.record({
  actions: fc.array(action, { maxLength: 60, size: 'max' }),
  governed: fc.constantFrom(true, true, true, false),
  hasWaker: fc.boolean(),
  verifies: fc.boolean(),
});

export class Life {
  now = 0;
  tree = { dirty: [], ahead: 0 };

  constructor({ governed, hasWaker, verifies, cues = { attention: [] } }) {
    Object.assign(this, { governed, hasWaker, verifies, cues });
    this.open();
  }

  facts() {
    const { dirty, ahead } = this.tree;
    const work = { dirty, ahead, commit: `c${ahead}`, base: 'main', against: [], behind: 0, landed: ahead === 0 };
    const { verification } = this;
    const verify = verification?.commit === work.commit ? verification : 'not run';
    const proofs = { conflicts: this.tree.conflicts, verify: this.verifies ? verify : undefined };
    return { hasWaker: this.hasWaker, work: { ...work, ...proofs } };
  }

  /** Like `dispatch`, it brings facts only when they are asked for. Returns the effects. */
  send(event) {
    const sighting = { kind: event.kind, at: this.now };
    let step = transition(this.session, { sighting, ...event });
    if (step.effects[0]?.kind === 'read-facts') step = transition(this.session, { sighting, ...event }, this.facts());
    this.session = step.session;
    return step.effects;
  }

  open() {
    const { governed, cues, now } = this;
    const fresh = {
      ...{ kind: 'session', id: 's', agent: 'claude', worktree: { id: 'w', root: '/w' }, secret: '', cues },
      ...{ phase: { name: 'open' }, started: now, openedAt: now, startHead: 'c0', governed, state: 'active' },
      ...{ turn: {}, tags: [], spawned: [], briefed: true, activity: { marks: [{ at: now, doing: 'idle' }] } },
    };
    this.send({ kind: 'open', fresh, predecessors: [] });
  }

  /** Returns the effects of each event that the action came to. */
  play(next) {
    this.now += 10;
    const { now } = this;
    const times = { at: now, fileTime: now, lastSeen: now };
    switch (next.do) {
      case 'stop':
        return Array.from({ length: next.firings }, () =>
          this.send({ kind: 'stop', fingerprint: `${now}`, firedAt: now, at: now }),
        );
      case 'declare': {
        const { ahead, fails } = this.tree;
        if (next.proposal === 'merge') this.verification = { commit: `c${ahead}`, passed: !fails, why: 'failed' };
        const declaration = judge({ proposal: next.proposal, at: now }, this.facts());
        return [
          this.send({ kind: 'tool', declares: true }),
          this.send({ kind: 'declare', declaration, finished: false }),
        ];
      }
      case 'dirty':
      case 'commit':
        this.tree = next.do === 'dirty' ? { ...this.tree, dirty: ['file'] } : { dirty: [], ahead: this.tree.ahead + 1 };
        return [this.send({ kind: 'tool' })];
      // Neither fires a hook, so only the next look at the tree can tell.
      case 'break':
        this.tree = { ...this.tree, ahead: this.tree.ahead + 1, fails: true };
        return [];
      case 'conflict':
        this.tree = { ...this.tree, conflicts: ['file'] };
        return [];
      case 'subagent':
        return [this.send({ kind: 'tool', subagent: true })];
      case 'question':
        return [this.send({ kind: 'tool', asksUser: true, question: 'Which?' })];
      case 'resume':
        return [this.open() ?? []];
      case 'checked':
        return [this.send({ kind: 'checked', ...times, liveness: 'gone', owing: next.owing, made: [] })];
      default:
        return [this.send({ ...next, kind: next.do, spawned: [] })];
    }
  }
}
