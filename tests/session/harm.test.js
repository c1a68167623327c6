import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withReadOnlyGit } from '../helpers/confined.js';
import { governed, standing } from '../helpers/governed.js';
import { Installed, wired } from '../helpers/installed.js';
import { StandIn, startSession } from '../helpers/stand-in.js';
import { CLI, inWorld } from '../helpers/world.js';
import { gateOk, leaveDebt, push, sharing } from '../sync/team.js';

const ORDERS = /\b(commit|discard|remove|delete|kill|sweep|stash|reset|clear it)\b/i;

test(
  'an edit that was left for review is told once, with a line for the person and no order to touch it',
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const first = open();
    first.turnWith(() => repo.write({ 'README.md': 'for review' }));
    first.hook('SessionEnd', { reason: 'clear' });
    const cleared = open(repo, { pid: first.pid, source: 'clear' });
    assert.match(cleared.inherited, /The user's call.*README\.md/s);
    assert.not.match(cleared.inherited, ORDERS);
    assert.is(cleared.notice, 'git gate: earlier sessions left 1 uncommitted file. See `git gate status`.');

    cleared.hook('SessionEnd', { reason: 'clear' });
    const again = open(repo, { pid: first.pid, source: 'clear' });
    assert.equal([again.inherited, again.notice], ['', undefined]);
    await again.end();
    const later = open();
    assert.ok(Buffer.byteLength(later.inherited) < 300 && later.inherited.includes('1 uncommitted file'));
    assert.is(repo.marker().state, 'debt');

    later.turnWith(() => repo.write({ 'more.txt': 'x' }));
    await later.end();
    assert.match(open().inherited, 'more.txt', 'a finding that has grown is news');
  }),
);

test(
  'a clean start says nothing, but for one line on declaring to a governed session, which works as printed',
  inWorld((world) => {
    const { repo, open } = wired(world);
    assert.is(open().inherited, '');
    repo.git('config', 'gate.govern', 'true');
    const session = open();
    assert.equal([session.inherited.split('\n').length, session.notice], [1, undefined]);
    session.prompt();
    const command = /`(.*) CHOICE`/.exec(session.inherited)[1];
    assert.is(repo.run('sh', ['-c', `${command} close`], { env: { PATH: '/usr/bin:/bin' } }).code, 0);
    assert.is(session.stop().stdout, '');
    assert.is(session.start('compact'), session.inherited);
  }),
);

for (const [how, script, cause] of [
  ['an exit code', 'exit 3', /exit code 3/],
  ['a timeout', 'timeout 0.01 sleep 5', /timed out/],
  ['a signal', 'kill -9 $$', /SIGKILL/],
]) {
  test(
    `a run that ends by ${how} is an error with its cause, with a commit and without`,
    inWorld((world) => {
      const repo = world.repo();
      repo.gate('run', '--worktree', 'none', '--', 'sh', '-c', script);
      const { stderr } = repo.gate(
        'run',
        '--worktree',
        'one',
        '--',
        'sh',
        '-c',
        `git commit -qm Work --allow-empty; ${script}`,
      );
      assert.match(stderr, cause);
      const rows = repo.json('status').sessions.map(({ state, proposal, needsHuman }) => [state, proposal, needsHuman]);
      assert.equal(rows, Array(2).fill(['error', null, true]));
      assert.match(repo.gate('status').stdout, cause);
    }),
  );
}

test(
  'an end in the middle of a turn is an error, unless a person quit',
  inWorld(async (world) => {
    const { repo, open } = wired(world, '--govern');
    for (const [reason, expected] of [
      ['other', ['error', null, false]],
      ['prompt_input_exit', ['awaiting', 'done', false]],
    ]) {
      const session = open(repo.worktree(reason));
      session.prompt();
      session.call(() => session.repo.commit({ 'one-of-five.txt': 'x' }));
      session.hook('SessionEnd', { reason });
      await world.workersDone();
      assert.equal(standing(session), expected);
    }
  }),
);

for (const [ending, finish] of Object.entries({ ended: (one) => one.end(), 'was killed': (one) => one.kill() })) {
  test(
    `a refused declaration leaves a session that ${ending} as it was`,
    inWorld(async (world) => {
      const { repo, session } = governed(world);
      session.declare('ask', '-m', 'Which one?');
      await finish(session);
      const refused = repo.gate('declare', 'close', '--session', session.id);
      assert.equal([refused.code, refused.stderr.includes('Nothing was changed')], [1, true]);
      assert.equal([...standing(session), session.row().note], ['asking', 'ask', false, 'Which one?']);
      gateOk(repo, 'declare', 'merge', '--session', session.id);
      repo.gate('declare', 'close', '--session', session.id);
      assert.equal(standing(session), ['awaiting', 'merge', true]);
    }),
  );
}

test(
  'a file that an open agent has changed can be accepted from another terminal, and stays accepted',
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const session = open();
    session.turnWith(() => repo.write({ 'draft.txt': 'x' }));
    gateOk(session.shell, 'end');
    gateOk(repo, 'ack', 'uncommitted', '-m', 'For review');
    gateOk(repo, 'end');
    await session.end();
    assert.equal([repo.marker().state, open().inherited], ['ok', '']);
  }),
);

test(
  'once a file is committed by hand, neither a push nor the board reports it',
  inWorld(async (world) => {
    const { a } = sharing(world);
    leaveDebt(a);
    a.commit({ 'scratch-0.txt': 'x' });
    assert.is(await push(a), '');
    leaveDebt(a, 2);
    a.commit({ 'scratch-1.txt': 'x' });
    assert.is(a.marker().state, 'ok');
  }),
);

test(
  'the nudge runs where declare runs, and never from a hook',
  inWorld((world) => {
    const { repo, session } = governed(world);
    repo.git('config', 'gate.nudge', 'touch .git/outside 2>/dev/null; echo Advised.');
    const command = 'git gate declare merge';
    assert.is(session.tool(command).stdout, '', 'the gate approved a command that runs the nudge');
    assert.match(session.tool('git gate declare ask -m Why').stdout, '"allow"');
    const { stdout } = withReadOnlyGit(session.shell, CLI, ['declare', 'merge']);
    const { context } = session.hook('PostToolUse', { tool_input: { command }, tool_response: { stdout } });
    assert.match(context, /Declared merge.*Advised/s);
    session.stop();
    session.turnWith(() => repo.commit({ 'more.txt': 'x' }));
    session.stop();
    assert.equal(standing(session), ['awaiting', 'done', false]);
    assert.is(repo.run('test', ['-e', '.git/outside']).code, 1);
  }),
);

test(
  "an argument named agent_id does not make a tool call a subagent's",
  inWorld((world) => {
    const session = wired(world, '--govern').open();
    session.declare('ask', '-m', 'Which one?');
    session.hook('PreToolUse', { tool_name: 'mcp__board', tool_input: { agent_id: 'a1' } });
    assert.is(session.row().state, 'active');
  }),
);

test(
  'GIT_GATE_DEBUG traces decisions and git calls, to stderr for a command and to the log for a hook',
  inWorld((world) => {
    const { repo } = wired(world, '--govern');
    const env = { GIT_GATE_DEBUG: '1' };
    const { stdout, stderr } = repo.run(CLI, ['end'], { env });
    assert.equal(
      [stdout, /ran: git .* status .*exit code 0/.test(stderr), /checks: .*no debt/.test(stderr)],
      ['', true, true],
    );
    const session = new Installed(repo);
    session.start('startup', env);
    assert.is(new StandIn(repo, { id: session.id }).hook('PreToolUse', {}, env).stderr, '');
    assert.ok(session.hook('Stop', {}, env).block);
    assert.match(
      repo.read('.git/gate/debug.log'),
      /new \+ open -> open active.*\+ tool.*\+ stop -> open active, block/s,
    );
    assert.is(startSession(repo).hook('Stop').code, 2);
  }),
);

test.run();
