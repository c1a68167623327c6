import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { adapterNamed } from '../../lib/agents/list.ts';
import { bareGateCommand } from '../../lib/session/gate-command.ts';
import { TURN_HOOKS } from '../../lib/session/hook.ts';
import { rulesFor } from '../../lib/session/launcher-rules.ts';
import { BLOCK_PREFIX } from '../../lib/session/messages.ts';
import { REQUEST_PREFIX } from '../../lib/session/request-line.ts';
import { transition } from '../../lib/session/transition.ts';
import { turnEvent } from '../../lib/session/turn-event.ts';
import { payload } from '../agents/hooks.js';
import { Life, life } from '../helpers/lives.js';
import { inWorld } from '../helpers/world.js';

const SEED = 20270102;

/** Everything that any rule or adapter looks for, as a tool's keys and values. */
const word = fc.oneof(
  fc.constantFrom('agent_id', 'session_id', 'sessionId', 'other', 'subagent', 'status', 'running', 'tool', 'question'),
  fc.constantFrom('AskUserQuestion', 'git gate declare ask', '"agent_id"', '*', '$(exit)', '\n', '\\', '{'),
  fc.constantFrom(BLOCK_PREFIX, REQUEST_PREFIX, 'x'.repeat(70_000)),
  fc.string({ unit: 'binary' }),
);
const toolArguments = fc.dictionary(word, fc.oneof(word, fc.constant(true), fc.dictionary(word, word, { maxKeys: 2 })));

/** The captured payload as it is, and with other arguments: in their place, and ahead of everything else. */
function variantsOf(captured, seed) {
  const key = ['tool_input', 'toolArgs', 'output', 'prompt'].find((name) => name in captured);
  if (!key) return [captured];
  const [one, two] = fc.sample(key === 'prompt' ? word : toolArguments, { seed, numRuns: 2, unbiased: true });
  const posing = key === 'prompt' ? two : { agent_id: 'a1', session_id: 'other', ...two };
  const { [key]: _, ...rest } = captured;
  return [captured, { ...captured, [key]: one }, { ...captured, [key]: posing }, { [key]: posing, ...rest }];
}

/** Every distinct open state that random lives reach, grouped by the rules that it gives the launcher. */
function statesByRules(cues) {
  const groups = new Map();
  for (const { actions, ...traits } of fc.sample(life, { seed: SEED, numRuns: 60 })) {
    const model = new Life({ ...traits, cues });
    for (const next of actions) {
      model.play(next);
      for (const unsaid of [{}, { briefed: false }, { pending: { context: 'Debt.' } }, { advice: 'Advice.' }]) {
        const session = { ...model.session, ...unsaid };
        if (session.phase.name !== 'open') continue;
        const { governed, state, declaration, turn } = session;
        const rules = rulesFor(session)
          .map((rule) => `${rule.join(' ')}\n`)
          .join('');
        const key = JSON.stringify([
          governed,
          state,
          declaration?.proposal,
          declaration?.flaw,
          Object.keys(turn),
          unsaid,
        ]);
        groups.set(rules, (groups.get(rules) ?? new Map()).set(key, session));
      }
    }
  }
  return groups;
}

for (const agent of ['claude', 'codex', 'gemini', 'copilot', 'opencode']) {
  test(
    `the launcher lets a hook of ${agent} wait only where Node would have done nothing more`,
    inWorld((world) => {
      const adapter = adapterNamed(agent);
      const repo = world.repo();
      repo.gate('init', '--agent', 'claude');
      repo.write({ '../launcher': repo.read('.git/gate-hook').replace(/^node=.*/m, 'node=/bin/echo') });
      const store = repo.path('.git/gate/store');
      for (const path of ['rules', 'events/one', 'events/other', '../fired'])
        mkdirSync(`${store}/${path}`, { recursive: true });
      writeFileSync(`${store}/rules/other`, `${agent}\n${TURN_HOOKS.map((kind) => `${kind} defer\n`).join('')}`);

      const calls = readdirSync(new URL(`../fixtures/payloads/${agent}`, import.meta.url)).flatMap((file, index) => {
        const event = Object.keys(adapter.events).find((name) => file.startsWith(`${name}.`));
        const kind = adapter.events[event];
        // Copilot's subagents stop under ids of their own.
        if (!TURN_HOOKS.includes(kind) || file === 'agentStop.subagent.json') return [];
        const captured = {
          ...(agent === 'opencode' && { session_id: 'one' }),
          ...payload(agent, file.slice(0, -5), repo),
        };
        return variantsOf(captured, SEED + index).map((body) => ({
          kind,
          body,
          hook: adapter.read(kind, event, body),
        }));
      });
      for (const [index, { body }] of calls.entries()) repo.write({ [`../payload-${index}`]: JSON.stringify(body) });
      // Rules for other kinds of hook are passed over, so each payload is tried once with each set of its own kind.
      const verdicts = new Map();
      const waits = (rules, index, kind) => {
        const key = `${index} ${rules.match(new RegExp(`^${kind} .*`, 'gm'))}`;
        if (!verdicts.has(key)) {
          writeFileSync(`${store}/rules/one`, `${agent}\n${rules}`);
          const script = `set -- ${agent} event ${kind} .git; . ../launcher <../payload-${index}`;
          verdicts.set(key, repo.run('sh', ['-c', script]).stdout === '');
        }
        return verdicts.get(key);
      };

      let waited = 0;
      for (const [rules, states] of statesByRules(adapter.cues)) {
        for (const [index, { kind, body, hook }] of calls.entries()) {
          if (!waits(rules, index, kind)) continue;
          waited++;
          const what = `${JSON.stringify(body).slice(0, 400)} under\n${rules}`;
          assert.not.ok(hook.output?.includes(REQUEST_PREFIX) && kind === 'result', what);
          assert.not.ok(agent === 'claude' && kind === 'tool' && bareGateCommand(hook.command ?? '', hook.id), what);
          for (const session of states.values()) {
            const sighting = { kind, at: 1e6 };
            const now = transition(session, { ...turnEvent(hook, sighting), firedAt: Infinity });
            const later = transition(session, { kind: 'deferred', sighting });
            assert.equal(JSON.parse(JSON.stringify(now)), JSON.parse(JSON.stringify(later)), what);
          }
        }
      }
      assert.ok(waited > 20, `only ${waited} hooks waited`);
      assert.equal(readdirSync(`${store}/events/other`), []);
    }),
  );
}

test.run();
