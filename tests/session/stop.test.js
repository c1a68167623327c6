import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { governed, standing } from '../helpers/governed.js';
import { StandIn, startSession } from '../helpers/stand-in.js';
import { CLI, inWorld, killed, later, MINUTE } from '../helpers/world.js';

const SILENCE = [0, '', ''];
const outcome = ({ code, stdout, stderr }) => [code, stdout, stderr];
const TASK = { background_tasks: [{ id: 'b1', type: 'shell', status: 'running' }] };

test(
  'an undeclared stop is blocked once, with a command that works off PATH',
  inWorld((world) => {
    const { repo, session } = governed(world);
    const { code, stderr, reply } = session.stop();
    assert.is(code, 2);
    assert.equal(reply, { decision: 'block', reason: stderr });
    for (const choice of ['merge', 'done', 'close', 'ask', 'park'])
      assert.match(stderr, new RegExp(`^ +${choice} `, 'm'));
    assert.match(stderr, 'Declare last, then stop');
    const prefixes = stderr.split('\n').filter((line) => line.includes(`--session ${session.id}`));
    assert.is(prefixes.length, 1);

    assert.is(repo.run('/bin/sh', ['-c', `${prefixes[0]} merge`], { env: { PATH: '/usr/bin:/bin' } }).code, 0);
    assert.equal(outcome(session.stop({ stop_hook_active: true })), SILENCE);
    assert.equal(standing(session), ['awaiting', 'merge', true]);

    session.prompt();
    const short = session.stop().block;
    assert.not.match(short, '\n');
    for (const part of ['merge, done, close, ask and park', 'Declare last', 'git gate help declare'])
      assert.match(short, part);
  }),
);

test(
  'an agent that will not declare is declared for: done if committed, else asking',
  inWorld((world) => {
    const { repo, session } = governed(world);
    const ignoreBlock = (files = {}) => {
      session.prompt();
      assert.ok(session.stop().block);
      session.tool();
      repo.write(files);
      assert.equal(outcome(session.stop()), SILENCE);
      assert.ok(session.row().automatic);
    };
    ignoreBlock();
    assert.equal(standing(session), ['awaiting', 'done', false]);
    ignoreBlock({ 'left.txt': 'x' });
    assert.equal(standing(session), ['asking', 'ask', false]);
  }),
);

test(
  'a dirty merge is refused at once, blocked once, and then becomes asking',
  inWorld((world) => {
    const { repo, session } = governed(world);
    repo.write({ 'left.txt': 'x' });
    const declared = session.declare('merge', '--json');
    assert.is(declared.code, 1);
    assert.is(JSON.parse(declared.stdout).ready, false);
    assert.match(session.stop().block, /merge does not hold.*dirty.*"left\.txt"/);
    assert.equal(outcome(session.stop()), SILENCE);
    assert.equal(standing(session), ['asking', 'ask', false]);
    assert.match(session.row().reason, /declared merge, but.*left\.txt/);
  }),
);

test(
  'a merge that was true when declared is checked again at the stop',
  inWorld((world) => {
    const { repo, session } = governed(world);
    assert.is(session.declare('merge').code, 0);
    repo.write({ 'late.txt': 'x' });
    assert.match(session.stop().block, 'late.txt');
  }),
);

test(
  'ready lapses when the tree is dirtied, the branch moves or the work lands',
  inWorld((world) => {
    const { repo, session } = governed(world);
    const declareReady = () => {
      session.declare('merge');
      assert.is(session.row().ready, true);
    };
    declareReady();
    repo.write({ 'late.txt': 'x' });
    assert.is(session.row().ready, false);
    repo.commit({ 'late.txt': 'x' });
    assert.is(session.row().ready, false);
    declareReady();
    repo.git('branch', '-f', 'main');
    assert.is(session.row().ready, false);
  }),
);

test(
  "a person's own edit does not fail the commit gate",
  inWorld(async (world) => {
    const { repo, session } = governed(world);
    await session.end();
    repo.write({ 'mine.txt': 'x' });
    const next = startSession(repo);
    assert.is(next.declare('merge').code, 0);
    assert.equal(outcome(next.stop()), SILENCE);
  }),
);

test(
  'a stop that fires twice counts once, together or one after the other',
  inWorld(async (world) => {
    const { session } = governed(world);
    const payload = { stop_hook_active: false, last_assistant_message: 'Finished.' };
    const replies = await Promise.all(
      [1, 2, 3].map(() => session.shell.start(...session.hookCall('Stop', payload)).done),
    );
    assert.is(replies.filter(({ code }) => code === 2).length, 1);
    // With the clock set back, the repeat is a prompt one however busy the machine is.
    assert.is(session.hook('Stop', payload, later(-MINUTE)).stdout, '');
    assert.equal(standing(session), ['active', null, false]);
    assert.is(session.stop({ stop_hook_active: true }).stdout, '');
    assert.equal(standing(session), ['awaiting', 'done', false]);
  }),
);

test(
  'a quick answer in the same words is no second firing, since the transcript has grown',
  inWorld((world) => {
    const { repo, session } = governed(world);
    const payload = { last_assistant_message: 'Finished.', transcript_path: world.path('transcript') };
    repo.write({ '../transcript': 'Finished.\n' });
    assert.ok(session.stop(payload).block);
    repo.write({ '../transcript': 'Finished.\nFinished.\n' });
    assert.is(session.stop(payload).stdout, '');
    assert.equal(standing(session), ['awaiting', 'done', false]);
  }),
);

test(
  "a block's reason coming back as a prompt is not a new turn",
  inWorld((world) => {
    const { session } = governed(world);
    session.prompt(session.stop().block);
    assert.is(session.stop().stdout, '');
  }),
);

test(
  'a tool call withdraws a declaration, unless it declared or a subagent made it',
  inWorld((world) => {
    const { session } = governed(world);
    session.declare('merge');
    session.hook('PostToolUse', {
      tool_name: 'Bash',
      tool_input: { command: './finish.sh' },
      tool_response: { stdout: '' },
    });
    session.tool('git gate declare merge');
    session.tool('ls', { agent_id: 'a1' });
    assert.equal(standing(session), ['awaiting', 'merge', true]);
    session.tool();
    assert.equal(standing(session), ['active', null, false]);
  }),
);

test(
  'the ask tool, an interrupt and a failed turn each have their state',
  inWorld((world) => {
    const { session } = governed(world);
    const stateAfter = (event, fields) => {
      session.hook(event, fields);
      return session.row().state;
    };
    assert.is(stateAfter('PreToolUse', { tool_name: 'AskUserQuestion' }), 'asking');
    assert.is(stateAfter('PostToolUse', { tool_name: 'AskUserQuestion' }), 'active');
    assert.ok(session.stop().block);
    assert.is(stateAfter('Interrupt'), 'idle');
    assert.ok(session.stop().block, 'the interrupt ended the turn');
    assert.is(stateAfter('StopFailure'), 'error');
  }),
);

test(
  'a session that the user launched, a subagent and a nested agent stop in silence',
  inWorld((world) => {
    assert.equal(outcome(startSession(world.repo('plain')).stop()), SILENCE);
    const { repo, session } = governed(world);
    assert.equal(outcome(session.stop({ agent_id: 'a1' })), SILENCE);
    assert.equal(outcome(session.hook('SubagentStop', { agent_id: 'a1' })), SILENCE);
    assert.equal(outcome(startSession(repo, { pid: session.leak() }).stop()), SILENCE);
    const codex = (event) =>
      session.shell.run(CLI, ['hook', 'codex', event], {
        input: JSON.stringify({ session_id: 'inner', cwd: repo.dir }),
      });
    codex('SessionStart');
    assert.equal(outcome(codex('Stop')), SILENCE);
    assert.ok(startSession(repo).stop().block, 'a second agent beside the first is governed');
  }),
);

test(
  'a park holds while its waker lives, and shows as asking afterwards',
  inWorld(async (world) => {
    const { session } = governed(world);
    const job = session.leak();
    assert.is(session.declare('park', '-m', 'the build', '--pid', String(job)).code, 0);
    assert.equal(outcome(session.stop()), SILENCE);
    assert.is(session.row().state, 'parked');
    await killed(job);
    assert.is(session.row().state, 'asking');
  }),
);

test(
  'a park on a listed task is settled at the stop, and shows as asking once the agent is gone',
  inWorld(async (world) => {
    const { session } = governed(world);
    assert.match(session.declare('park', '-m', 'the build').stderr, 'no live waker');
    assert.match(session.stop({ background_tasks: [] }).block, 'no live waker');
    assert.equal(outcome(session.stop(TASK)), SILENCE);
    assert.is(session.row().state, 'parked');
    await session.kill();
    assert.is(session.row().state, 'asking');
  }),
);

test(
  'a governed session that dies at work needs a human, and one that did nothing does not',
  inWorld(async (world) => {
    const { repo, session } = governed(world);
    await session.kill();
    const idle = startSession(repo);
    assert.equal(standing(session), ['error', null, false]);
    await idle.end();
    assert.equal(standing(idle), ['idle', null, false]);
  }),
);

test(
  'a block that cannot be recorded is not given',
  inWorld((world) => {
    const { repo, session } = governed(world);
    // A directory where the lock goes: nothing can be written, even by root.
    repo.write({ '.git/gate/ledger.lock/x': '' });
    assert.equal(outcome(session.stop()), SILENCE);
    assert.match(repo.errors(), 'claude Stop');
    rmSync(repo.path('.git/gate/ledger.lock'), { recursive: true });
    assert.ok(session.stop().block);
  }),
);

test(
  'a governed session whose start was missed is still gated',
  inWorld((world) => {
    assert.ok(new StandIn(governed(world).repo).stop().block);
  }),
);

test(
  'GIT_GATE=0 turns the hooks off',
  inWorld((world) => {
    const { session } = governed(world);
    assert.equal(outcome(session.hook('Stop', {}, { GIT_GATE: '0' })), SILENCE);
  }),
);

test(
  'only a bare declare or end is approved without a prompt',
  inWorld((world) => {
    const { session } = governed(world);
    const approved = (command) => session.tool(command).reply?.hookSpecificOutput.permissionDecision === 'allow';
    const yes = [
      'git gate end',
      'git gate declare ask -m "is it; a && b?"',
      `${process.execPath} ${CLI} declare --session ${session.id} merge 2>&1`,
    ];
    const no = [
      'git gate end && touch x',
      'git gate end; ls',
      'git gate end\nls',
      'git gate declare ask -m "$(id)"',
      'git gate declare ask -m `id`',
      'git gate end > x',
      'git gate declare --session another merge',
      'git gate endless',
      'git gate clean --yes',
      'X=1 git gate end',
    ];
    assert.equal([...yes, ...no].filter(approved), yes);
  }),
);

test(
  'a command or a prompt that only quotes the gate withdraws a declaration',
  inWorld((world) => {
    const { session } = governed(world);
    const { block } = session.stop();
    for (const [act, state] of [
      [() => session.tool(`'/my tools/git-gate' declare ask -m "it's late"`), 'asking'],
      [() => session.tool('grep -rn "git gate declare" .'), 'active'],
      [() => session.prompt(`I saw "${block}". Use Postgres.`), 'active'],
    ]) {
      session.declare('ask', '-m', 'Which one?');
      session.stop();
      act();
      assert.is(session.row().state, state);
    }
  }),
);

test.run();
