import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { standing } from '../helpers/governed.js';
import { Installed } from '../helpers/installed.js';
import { inWorld, later, MINUTE } from '../helpers/world.js';

function installed(world, ...flags) {
  const repo = world.repo();
  repo.gate('init', '--agent', 'claude', ...flags);
  repo.write({ '../trace.cjs': `require('fs').writeFileSync(${JSON.stringify(world.path('node-started'))}, '')` });
  const session = new Installed(repo);
  session.start();
  /** Whether the hook started Node. */
  const startsNode = (event, fields) => {
    rmSync(world.path('node-started'), { force: true });
    assert.is(session.hook(event, fields, { NODE_OPTIONS: `--require ${world.path('trace.cjs')}` }).code, 0);
    return world.run('test', ['-e', 'node-started']).code === 0;
  };
  return { repo, session, startsNode };
}

const TOOL = { tool_name: 'Bash', tool_input: { command: 'echo "* $(date)" \\' } };

test(
  'no tool, prompt or stop hook of an ungoverned session starts Node',
  inWorld((world) => {
    const { startsNode } = installed(world);
    for (const event of ['UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Stop', 'Interrupt'])
      assert.not.ok(startsNode(event, TOOL), event);
    assert.not.ok(startsNode('PostToolUse', { ...TOOL, tool_response: { stdout: '"*"\n'.repeat(200_000) } }));
    assert.ok(startsNode('SessionEnd'));
  }),
);

test(
  'a long turn starts Node for one hook in a hundred, and none of its calls is lost from the timeline',
  inWorld(async (world) => {
    const { repo, session, startsNode } = installed(world);
    session.prompt();
    session.call(() => repo.write({ 'agents.txt': 'x' }));
    repo.write({ 'persons.txt': 'x' });
    const starts = Array.from({ length: 120 }, (_, index) =>
      startsNode(index % 2 ? 'PostToolUse' : 'PreToolUse', TOOL),
    );
    assert.is(starts.filter(Boolean).length, 1);
    await session.end();
    assert.equal(repo.json('check').findings[0].items, ['agents.txt']);
  }),
);

test(
  'a governed session starts Node only for what changes something',
  inWorld((world) => {
    const { session, startsNode } = installed(world, '--govern');
    assert.equal(
      [startsNode('UserPromptSubmit'), startsNode('PreToolUse', TOOL), startsNode('Stop')],
      [false, false, true],
    );
    session.declare('ask', '-m', 'which one?');
    assert.equal([startsNode('PostToolUse', TOOL), startsNode('Stop')], [false, false]);
    assert.equal([startsNode('PreToolUse', TOOL), startsNode('PreToolUse', TOOL)], [true, false]);
    assert.ok(session.stop().block, 'the skipped stop ended the turn');

    session.declare('park', '-m', 'the build', '--pid', String(session.leak()));
    assert.not.ok(startsNode('Stop'));
    session.prompt();
    const tasks = { background_tasks: [{ id: 'b1', status: 'running' }] };
    session.stop(tasks);
    assert.is(session.declare('park', '-m', 'the build').code, 0);
    assert.is(session.stop(tasks).stdout, '');
    assert.match(session.stop({ background_tasks: [] }).block, 'no live waker');
  }),
);

test(
  'a skipped tool call still tells a real second stop from a duplicate',
  inWorld((world) => {
    const { session } = installed(world, '--govern');
    const payload = { stop_hook_active: false, last_assistant_message: 'Done.' };
    assert.ok(session.hook('Stop', payload).block);
    session.tool();
    assert.is(session.hook('Stop', payload, later(-MINUTE)).stdout, '');
    assert.equal(standing(session), ['asking', 'ask', false]);
  }),
);

test(
  "another session's id in a payload does not skip this one's hook",
  inWorld((world) => {
    const { repo, session } = installed(world, '--govern');
    const other = new Installed(repo);
    other.start();
    session.declare('ask', '-m', 'which one?');
    session.hook('PreToolUse', { tool_name: 'mcp__board', tool_input: { session_id: other.id } });
    assert.is(session.row().state, 'active');
  }),
);

test(
  'a pretty-printed payload is skipped or acted on like a compact one',
  inWorld((world) => {
    const { session } = installed(world, '--govern');
    const [file, args, options] = session.hookCall('Stop');
    const pretty = { ...options, input: JSON.stringify({ cwd: session.repo.dir, session_id: session.id }, null, 2) };
    assert.match(session.shell.run(file, args, pretty).stdout, '"decision":"block"');
  }),
);

test(
  'the hooks still work after the private directory is deleted',
  inWorld((world) => {
    const { repo, session } = installed(world, '--govern');
    rmSync(repo.path('.git/gate'), { recursive: true });
    session.tool();
    assert.ok(session.stop().block);
  }),
);

test(
  'a park whose waker died before the stop is blocked',
  inWorld(async (world) => {
    const { session } = installed(world, '--govern');
    const waker = world.start('sleep', ['3600']);
    session.declare('park', '-m', 'the build', '--pid', String(waker.pid));
    waker.kill();
    await waker.done;
    assert.match(session.stop().block, 'no live waker');
  }),
);

test.run();
