import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CLI, inWorld } from '../helpers/world.js';
import { fire, payload } from './hooks.js';

const DEBT = /earlier sessions left debt/;
const nested = (reply) => reply.hookSpecificOutput.additionalContext;
const reason = (reply) => (Object.keys(reply).join() === 'decision,reason' ? reply.reason : '');

/** Events in the order start, prompt, tool, stop, end, and where each agent looks for context and for a block. */
const AGENTS = {
  claude: { events: 'SessionStart UserPromptSubmit PreToolUse Stop SessionEnd', context: nested, exit: 2 },
  codex: { events: 'SessionStart UserPromptSubmit PreToolUse Stop SessionEnd', context: nested, exit: 2 },
  gemini: {
    events: 'SessionStart BeforeAgent BeforeTool AfterAgent SessionEnd',
    context: nested,
    again: 'continuation-after-tool',
  },
  copilot: {
    events: 'sessionStart userPromptSubmitted preToolUse agentStop sessionEnd',
    context: (reply) => reply.additionalContext,
  },
  cursor: {
    events: 'sessionStart beforeSubmitPrompt postToolUse stop sessionEnd',
    context: (reply) => reply.additional_context,
    block: (reply) => reply.followup_message,
  },
  opencode: {
    events: 'session.created chat.message tool.execute.before session.idle dispose',
    context: (reply) => reply.context,
  },
};

function governedWithDebt(world) {
  const repo = world.repo();
  repo.git('config', 'gate.govern', 'true');
  repo.write({ 'left.txt': 'draft\n' });
  const send = (agent, event, name = event, more = {}) =>
    fire(repo, agent, event, { ...payload(agent, name, repo), ...more });
  return { repo, send };
}

for (const [agent, { events, context, block = reason, exit = 0, again = 'continuation' }] of Object.entries(AGENTS)) {
  test(
    `${agent} gets its debt and one block in its own format`,
    inWorld(async (world) => {
      const { repo, send } = governedWithDebt(world);
      const [start, prompt, tool, stop, end] = events.split(' ');
      const [atStart, atPrompt] = [send(agent, start), send(agent, prompt)];
      assert.match(context((agent === 'gemini' ? atPrompt : atStart).reply), DEBT);
      send(agent, tool);
      const blocked = send(agent, stop);
      assert.match(block(blocked.reply), 'declare --session one');
      assert.is(blocked.code, exit);
      assert.is(send(agent, stop, `${stop}.${again}`).stdout, '');
      assert.is(send(agent, end).stdout, '');
      await world.workersDone();
      const { agent: recorded, state } = repo.session('one');
      assert.equal([recorded, state, repo.errors()], [agent, 'asking', '']);
    }),
  );
}

test(
  "a stop that Copilot also reports through Claude Code's file counts once",
  inWorld((world) => {
    const { repo, send } = governedWithDebt(world);
    const viaClaude = (event) => fire(repo, 'claude', event, payload('copilot', `via-claude-settings.${event}`, repo));
    assert.equal(Object.keys(viaClaude('SessionStart').reply), ['additionalContext']);
    const first = viaClaude('Stop');
    assert.equal([first.reply.decision, first.code, first.stderr], ['block', 0, '']);
    assert.is(send('copilot', 'agentStop').stdout, '');
    const { agent, state } = repo.session('one');
    assert.equal([agent, state], ['copilot', 'active']);
  }),
);

test(
  "Cursor gets its own format through Claude Code's file, with byte-order marks and no directory",
  inWorld((world) => {
    const { repo, send } = governedWithDebt(world);
    const viaClaude = (event, name) =>
      fire(repo, 'claude', event, `\ufeff\ufeff${JSON.stringify(payload('cursor', name, repo))}`);
    assert.match(viaClaude('SessionStart', 'sessionStart').reply.additional_context, DEBT);
    assert.equal(Object.keys(viaClaude('Stop', 'stop').reply), ['followup_message']);
    assert.is(send('cursor', 'stop').stdout, '');
    assert.is(repo.session('one').state, 'active');
  }),
);

test(
  'Gemini hears of debt at the start if nothing can be kept for the first prompt',
  inWorld((world) => {
    const { repo, send } = governedWithDebt(world);
    repo.write({ '.git/gate': '' });
    assert.match(nested(send('gemini', 'SessionStart').reply), DEBT);
  }),
);

test(
  'Gemini hears of debt once, at the first prompt, whether or not its start hook has run',
  inWorld((world) => {
    const { send } = governedWithDebt(world);
    assert.is(send('gemini', 'SessionStart', 'SessionStart.clear').stdout, '');
    assert.match(nested(send('gemini', 'BeforeAgent').reply), DEBT);
    assert.is(send('gemini', 'BeforeAgent').stdout, '');
    send('gemini', 'SessionEnd');

    const second = (event) => send('gemini', event, event, { session_id: 'two' });
    assert.match(nested(second('BeforeAgent').reply), DEBT);
    assert.is(second('BeforeAgent').stdout, '');
  }),
);

test(
  "Copilot's subagents open no session and are not blocked",
  inWorld((world) => {
    const { repo, send } = governedWithDebt(world);
    assert.is(send('copilot', 'preToolUse').stdout, '');
    assert.is(send('copilot', 'agentStop', 'agentStop.subagent').stdout, '');
    assert.equal(repo.json('status').sessions, []);
  }),
);

test(
  'a turn that the user cut short is not blocked',
  inWorld((world) => {
    const { repo, send } = governedWithDebt(world);
    send('cursor', 'sessionStart');
    assert.is(send('cursor', 'stop', 'stop', { status: 'aborted' }).stdout, '');
    send('opencode', 'session.created', 'session.created', { session_id: 'two' });
    assert.is(send('opencode', 'session.error', 'session.error.abort', { session_id: 'two' }).stdout, '');
    assert.equal([repo.session('one').state, repo.session('two').state], ['idle', 'idle']);
  }),
);

test('no adapter trips over a field of the wrong type', async () => {
  const { HOSTS } = await import('../../lib/agents/list.ts');
  const names =
    'cwd prompt source reason status tool_name tool_input tool_response tool_output toolName toolArgs toolResult input output properties workspace_roots background_tasks prompt_response transcript_path timestamp id';
  const fields = fc.dictionary(fc.constantFrom(...names.split(' ')), fc.jsonValue({ maxDepth: 2 }));
  const property = fc.property(fields, (body) => {
    for (const adapter of HOSTS) {
      adapter.recognises?.(body, 'claude');
      for (const [event, kind] of Object.entries(adapter.events ?? { Stop: 'stop' })) {
        const {
          id,
          cwd = '',
          prompt = '',
          command = '',
          output = '',
        } = adapter.read(kind, event, { ...body, session_id: 'one' });
        assert.equal(
          [id, ...[cwd, prompt, command, output].map((value) => typeof value)],
          ['one', ...Array(4).fill('string')],
        );
      }
    }
  });
  fc.assert(property, { seed: 6, numRuns: 200 });
});

test('what only init needs stays out of the bundle that every hook loads', () => {
  const bundle = readFileSync(CLI.replace(/git-gate$/, 'cli-hook.js'), 'utf8');
  for (const word of ['disableAllHooks', 'trusted_hash', 'trustedFolders', 'gitGateSessions'])
    assert.not.match(bundle, word);
});

test.run();
