import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startSession } from '../helpers/stand-in.js';
import { HOUR, inWorld, killed, later } from '../helpers/world.js';
import { FILES, installedCommand, payload } from './hooks.js';

// Hosts that cannot be run here, played from their documentation and source through the hooks that `init` installs.

const DEBT = /earlier sessions left debt/;
const eventsIn = (repo, file) => Object.keys(JSON.parse(repo.read(file)).hooks);

function runHook(repo, agent, event, body) {
  const command = installedCommand(repo.path(FILES[agent]), event);
  const { code, stdout, stderr } = repo.run('sh', ['-c', command], { input: JSON.stringify(body) });
  assert.equal([code, stderr], [0, '']);
  return stdout ? JSON.parse(stdout) : undefined;
}

const COPILOT_EVENTS = {
  SessionStart: 'sessionStart',
  UserPromptSubmit: 'userPromptSubmitted',
  PreToolUse: 'preToolUse',
  PostToolUse: 'postToolUse',
  Stop: 'agentStop',
};

/** An extension host, which runs each hook of these agents' files in turn. `fire` resolves to the replies. */
function openEditor(repo, agents) {
  const script = repo.world.path('editor.cjs');
  writeFileSync(
    script,
    `process.on('message', ({ command, input }) =>
      process.send(require('child_process').execSync(command, { input, encoding: 'utf8' })))`,
  );
  const editor = repo.start('node', [script, '--type=extensionHost'], { stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
  const fire = async (id, event, fields) => {
    const input = JSON.stringify({
      timestamp: new Date().toISOString(),
      hook_event_name: event,
      session_id: id,
      transcript_path: repo.world.path(`GitHub.copilot-chat/transcripts/${id}.jsonl`),
      ...fields,
      cwd: repo.dir,
    });
    const replies = [];
    for (const agent of agents) {
      const command = installedCommand(repo.path(FILES[agent]), agent === 'copilot' ? COPILOT_EVENTS[event] : event);
      editor.send({ command, input });
      replies.push(await new Promise((resolve) => editor.once('message', resolve)));
    }
    return replies.filter(Boolean).map((text) => JSON.parse(text));
  };
  return { pid: editor.pid, fire };
}

for (const agents of [['claude'], ['copilot'], ['copilot', 'claude']])
  test(
    `VS Code, through the hooks of ${agents.join(' and ')}, is blocked once, and its next chat hears once of what it left`,
    inWorld(async (world) => {
      const repo = world.repo();
      repo.gate('init', '--agent', agents.join(), '--govern');
      const { pid, fire } = openEditor(repo, agents);
      const call = { tool_name: 'create_file', tool_input: { filePath: repo.path('left.txt') } };
      await fire('one', 'SessionStart', { source: 'new' });
      await fire('one', 'UserPromptSubmit', { prompt: 'Go.' });
      assert.equal(await fire('one', 'PreToolUse', call), []);
      repo.write({ 'left.txt': 'x' });
      await fire('one', 'PostToolUse', call);
      assert.equal(repo.findings(), {});

      const blocks = await fire('one', 'Stop', { stop_hook_active: false });
      assert.equal(
        blocks.map(({ hookSpecificOutput: { hookEventName, decision } }) => [hookEventName, decision]),
        [['Stop', 'block']],
      );
      assert.equal(await fire('one', 'Stop', { stop_hook_active: true }), []);

      const told = await fire('two', 'SessionStart', { source: 'new' });
      assert.equal(
        told.map(({ hookSpecificOutput }) => hookSpecificOutput.hookEventName),
        ['SessionStart'],
      );
      assert.match(told[0].hookSpecificOutput.additionalContext, /left debt.*left\.txt/s);
      await killed(pid);
      const { agent, liveness } = repo.session('one');
      assert.equal([agent, liveness, repo.errors()], ['vscode', 'gone', '']);
    }),
  );

test(
  "a process that a VS Code chat left is reported after a silent hour, and is the chat's again when it goes on",
  inWorld(async (world) => {
    const repo = world.repo();
    repo.gate('init', '--agent', 'claude');
    const { fire } = openEditor(repo, ['claude']);
    for (const event of ['SessionStart', 'UserPromptSubmit', 'PreToolUse']) await fire('one', event);
    world.orphan('sleep 3600', { cwd: repo.dir });
    for (const event of ['PostToolUse', 'Stop']) await fire('one', event);
    assert.equal(repo.findings(), {});
    assert.match(repo.with(later(2 * HOUR)).gate('end').stdout, '1 process outlived');
    await fire('one', 'UserPromptSubmit');
    assert.equal([repo.findings(), repo.errors()], [{}, '']);
  }),
);

test(
  'Cursor gets no hook that decides on a tool call and is never told "allow", and its files are still dated',
  inWorld(async (world) => {
    const repo = world.repo();
    repo.gate('init', '--agent', 'cursor,claude');
    assert.equal(
      eventsIn(repo, FILES.cursor).filter((event) => /^(pre|before)/.test(event)),
      ['beforeSubmitPrompt'],
    );
    const fire = (event) => runHook(repo, 'cursor', event, payload('cursor', event, repo));
    for (const event of ['sessionStart', 'beforeSubmitPrompt']) fire(event);
    repo.write({ 'left.txt': 'x' });
    fire('postToolUseFailure');
    const declaring = { ...payload('cursor', 'preToolUse', repo), tool_input: { command: 'git gate end' } };
    assert.is(runHook(repo, 'claude', 'PreToolUse', declaring), undefined);
    for (const event of ['stop', 'sessionEnd']) fire(event);
    await world.workersDone();
    assert.equal([repo.findings(), repo.errors()], [{ uncommitted: 1 }, '']);
  }),
);

const STRANGERS = {
  'every hook but the end': [{ session_id: 'one' }, 'SessionStart UserPromptSubmit PreToolUse', 'PostToolUse Stop'],
  'only a start and a stop': [{ sessionId: 'one' }, 'SessionStart', 'Stop'],
  'hooks with no session id': [{ task: 'one' }, 'SessionStart PreToolUse', 'PostToolUse Stop'],
};

for (const [habit, [body, before, after]] of Object.entries(STRANGERS))
  test(
    `an unknown host that fires ${habit} loses no tool call and hides no debt`,
    inWorld((world) => {
      const repo = world.repo();
      repo.gate('init', '--agent', 'claude');
      const fire = (events) => events.split(' ').map((event) => runHook(repo, 'claude', event, body));
      const replies = fire(before);
      repo.write({ 'left.txt': 'x' });
      assert.equal([...replies, ...fire(after)].filter(Boolean), []);
      assert.match(startSession(repo).inherited, DEBT);
    }),
  );

/** Puts a `claude` on PATH that leads to this file, and would leave a trace if it were run. */
function installClaude(world, path, manifest) {
  const [program, link] = [world.path(path), world.path(`${path}.bin/claude`)];
  for (const file of [program, link]) mkdirSync(dirname(file), { recursive: true });
  writeFileSync(program, `#!/bin/sh\ntouch ${world.path('ran')}\n`, { mode: 0o755 });
  if (manifest) writeFileSync(`${dirname(program)}/../package.json`, JSON.stringify(manifest));
  symlinkSync(program, link);
  return { PATH: `${dirname(link)}:${world.env.PATH}` };
}

test(
  'the Interrupt hook follows the installed Claude Code, which is never run, and stays out of committed settings',
  inWorld((world) => {
    const repo = world.repo();
    const hasInterrupt = (env, ...flags) => {
      assert.is(repo.with(env).gate('init', '--agent', 'claude', ...flags).code, 0);
      assert.not.match(repo.with(env).gate('doctor').stdout, 'old ones');
      return eventsIn(repo, flags.length > 0 ? '.claude/settings.json' : FILES.claude).includes('Interrupt');
    };
    const npm = (version) =>
      installClaude(world, `${version}/bin/claude.exe`, { name: '@anthropic-ai/claude-code', version });
    const [current, old] = [installClaude(world, 'claude/versions/2.1.1000'), npm('2.1.300')];
    assert.is(hasInterrupt(current), true);
    assert.match(repo.with(old).gate('doctor').stdout, /has old ones.*git gate init --agent claude/s);
    const versions = [old, {}, npm('2.2.0'), {}, installClaude(world, 'shims/claude'), current];
    assert.equal(
      versions.map((env) => hasInterrupt(env)),
      [false, false, true, true, false, true],
    );
    assert.is(hasInterrupt(current, '--shared'), false);
    assert.is(world.run('ls', ['ran']).stdout, '');
  }),
);

test(
  "init takes out the hook that an earlier release put before Cursor's tool calls, and keeps the user's own there",
  inWorld((world) => {
    const repo = world.repo();
    repo.gate('init', '--agent', 'cursor');
    const current = JSON.parse(repo.read(FILES.cursor));
    for (const own of [[], [{ command: './guard.sh' }]]) {
      const preToolUse = [...own, ...current.hooks.postToolUse];
      repo.write({ [FILES.cursor]: JSON.stringify({ ...current, hooks: { ...current.hooks, preToolUse } }, null, 2) });
      assert.match(repo.gate('doctor').stdout, 'has old ones');
      repo.gate('init', '--agent', 'cursor');
      assert.equal(JSON.parse(repo.read(FILES.cursor)).hooks, { ...current.hooks, ...(own[0] && { preToolUse: own }) });
    }
  }),
);

test.run();
