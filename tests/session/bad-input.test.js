import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withReadOnlyGit } from '../helpers/confined.js';
import { StandIn, startSession } from '../helpers/stand-in.js';
import { CLI, inWorld } from '../helpers/world.js';

const SILENCE = { code: 0, signal: null, stdout: '', stderr: '' };

test(
  'a bad payload gets silence, and a line in the error log that does not quote it',
  inWorld((world) => {
    const repo = world.repo();
    const payloads = [
      '',
      'my secret prompt',
      '[]',
      'null',
      '{"session_id":7}',
      '{"session_id":"../../x"}',
      '['.repeat(200_000),
      `"${'x'.repeat(17 * 2 ** 20)}"`,
    ];
    for (const input of payloads)
      assert.equal(repo.run(CLI, ['hook', 'claude', 'UserPromptSubmit'], { input }), SILENCE);
    assert.is(repo.errors().trim().split('\n').length, payloads.length);
    assert.match(repo.errors(), /not JSON.*no usable session id.*over the limit of 16 MB/s);
    assert.not.match(repo.errors(), 'secret');
  }),
);

test(
  'fields of the wrong type never break a hook',
  inWorld((world) => {
    const session = startSession(world.repo());
    const events = fc.constantFrom(
      'SessionStart',
      'UserPromptSubmit',
      'PreToolUse',
      'PostToolUse',
      'Stop',
      'constructor',
    );
    const names = [
      'cwd',
      'source',
      'prompt',
      'tool_name',
      'tool_input',
      'tool_response',
      'background_tasks',
      'agent_id',
      'last_assistant_message',
    ];
    const property = fc.property(events, fc.dictionary(fc.constantFrom(...names), fc.jsonValue()), (event, fields) => {
      assert.equal(session.shell.run(...session.hookCall(event, fields)), SILENCE);
    });
    fc.assert(property, { seed: 5, numRuns: 40 });
    assert.is(session.repo.errors(), '');
  }),
);

test(
  'a payload with byte-order marks and CRLF is read',
  inWorld((world) => {
    const repo = world.repo();
    repo.write({ 'left.txt': 'x' });
    const session = new StandIn(repo);
    const [file, args, { input }] = session.hookCall('SessionStart');
    assert.match(session.shell.run(file, args, { input: `\ufeff\ufeff${input}\r\n` }).stdout, 'left.txt');
  }),
);

test(
  'a mistake in a hook command never exits 2',
  inWorld((world) => {
    for (const args of [[], ['claude'], ['cloud', 'Stop'], ['--nonsense']]) {
      const { code, stderr } = world.run(CLI, ['hook', ...args], { input: '{}' });
      assert.is(code, 1);
      assert.ok(stderr);
    }
  }),
);

test(
  'outside a repository hooks are silent and commands say why',
  inWorld((world) => {
    const input = JSON.stringify({ session_id: 's', cwd: world.dir });
    for (const event of ['SessionStart', 'Stop', 'SessionEnd'])
      assert.equal(world.run(CLI, ['hook', 'codex', event], { input }), SILENCE);
    for (const args of [['start'], ['end'], ['check'], ['status'], ['declare', 'done']]) {
      const { code, stderr } = world.run(CLI, args);
      assert.is(code, 1);
      assert.match(stderr, /^git gate: .* is not in a git repository\..*\n$/);
    }
  }),
);

test(
  'with a read-only .git the debt is still told, and end says why it cannot record',
  inWorld((world) => {
    const repo = world.repo();
    repo.git('config', 'gate.govern', 'true');
    repo.write({ 'left.txt': 'x' });
    const session = new StandIn(repo);
    assert.match(withReadOnlyGit(session.shell, ...session.hookCall('SessionStart')).stdout, 'left.txt');
    for (const event of ['UserPromptSubmit', 'Stop', 'SessionEnd'])
      assert.equal(withReadOnlyGit(session.shell, ...session.hookCall(event)), SILENCE);
    assert.match(withReadOnlyGit(repo, CLI, ['check']).stdout, 'left.txt');
    assert.is(withReadOnlyGit(repo, CLI, ['status']).code, 0);
    assert.match(withReadOnlyGit(repo, CLI, ['end']).stderr, /is read-only.*git gate check/);
  }),
);

test(
  'without git on PATH a hook is silent and a command says so',
  inWorld((world) => {
    const repo = world.repo().with({ PATH: world.bin });
    const input = JSON.stringify({ session_id: 's', cwd: repo.dir });
    assert.equal(repo.run(process.execPath, [CLI, 'hook', 'codex', 'SessionStart'], { input }), SILENCE);
    assert.match(repo.run(process.execPath, [CLI, 'check']).stderr, 'cannot run git');
  }),
);

test.run();
