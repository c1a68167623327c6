import { EventEmitter, once } from 'node:events';

/**
 * @typedef {{ sh: string } | { say: string } | { hang: true } | { fail: number } | { tool: string, input: object }} Action
 * @typedef {Action | ((requestText: string) => Action | Promise<Action>)} Step
 */

const OUT_OF_STEPS = { say: 'Nothing more to do.' };
const KINDS = ['sh', 'say', 'hang', 'fail', 'tool'];

/** @param {Step[]} steps */
export function createScript(steps) {
  const requests = [];
  const events = new EventEmitter();

  return {
    requests,

    async next(requestText) {
      const index = requests.push(requestText) - 1;
      events.emit('request');
      const step = steps[index] ?? OUT_OF_STEPS;
      const action = typeof step === 'function' ? await step(requestText) : step;
      if (!KINDS.some((kind) => action?.[kind] !== undefined)) {
        throw new Error(`steps[${index}] has none of ${KINDS.join(', ')}`);
      }
      return action;
    },

    async reached(count) {
      while (requests.length < count) await once(events, 'request');
    },
  };
}
