import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CLI, eventually, inWorld, isAlive } from '../helpers/world.js';

const only = (repo) => {
  const { sessions } = repo.json('status');
  assert.is(sessions.length, 1);
  return sessions[0];
};

/** Shell text that fires one Claude Code hook for the session `id`, with the running shell as its agent. */
const hook = (id, event, fields = {}) =>
  `echo '${JSON.stringify({ session_id: id, ...fields })}' | CLAUDE_PID=$$ CLAUDE_CODE_SESSION_ID=${id} git-gate hook claude ${event} >/dev/null 2>&1; echo ${id} ${event} $?;`;

test(
  'input, output, arguments and the exit code pass through',
  inWorld((world) => {
    const { code, stdout } = world
      .repo()
      .run(CLI, ['run', '--', 'sh', '-c', 'cat; printf "[%s]" "$@"; exit 7', 'sh', '--help', '007', '', '--'], {
        input: 'in',
      });
    assert.equal([code, stdout], [7, 'in[--help][007][][--]']);
  }),
);

test(
  'the agent gets the terminal',
  inWorld((world) => {
    const { stdout } = world
      .repo()
      .run('script', ['-qec', `git gate run -- sh -c 'test -t 0 && test -t 1 && echo on a terminal'`, '/dev/null']);
    assert.match(stdout, 'on a terminal');
  }),
);

test(
  'a signal reaches the agent, and the session still ends',
  inWorld(async (world) => {
    const repo = world.repo();
    const wrapper = repo.start(CLI, ['run', '--', 'sh', '-c', 'touch left.txt; echo up; exec sleep 3600']);
    await eventually(() => wrapper.output.stdout);
    wrapper.kill('SIGTERM');
    assert.is((await wrapper.done).signal, 'SIGTERM');
    assert.is(repo.marker().state, 'debt');
    assert.equal(world.pids(), []);
  }),
);

test(
  'a command that does not exist gives 127 and no session',
  inWorld((world) => {
    const repo = world.repo();
    const { code, stderr } = repo.gate('run', '--', 'no-such-agent');
    assert.equal([code, repo.json('status').sessions], [127, []]);
    assert.match(stderr, 'no-such-agent was not found');
    for (const args of [[], ['claude']]) assert.match(repo.gate('run', ...args).stderr, 'Name the command after `--`');
  }),
);

test(
  'an agent with no hooks is judged when it exits, in the worktree made for it',
  inWorld((world) => {
    const repo = world.repo();
    assert.is(
      repo.gate('run', '--worktree', 'task', '--', 'sh', '-c', 'echo x > a && git add a && git commit -qm a').code,
      0,
    );
    const { state, proposal, automatic, branch } = only(repo);
    assert.equal([state, proposal, automatic, branch], ['awaiting', 'done', true, 'task']);
    assert.is(repo.git('status', '--porcelain'), '');

    const { stderr } = repo.gate(
      'run',
      '--worktree',
      'task',
      '--',
      'sh',
      '-c',
      'touch b; setsid sleep 3600 >/dev/null 2>&1 &',
    );
    assert.match(stderr, /1 process.*1 uncommitted file.*asking/s);
  }),
);

test(
  'an agent with no hooks can declare, and a claim that it then spoils does not stand',
  inWorld((world) => {
    const repo = world.repo().worktree('task');
    repo.commit({ 'work.txt': 'x' });
    repo.gate('run', '--', 'git', 'gate', 'declare', 'merge');
    assert.is(only(repo).ready, true);
    const other = world.repo('other').worktree('spoilt');
    other.commit({ 'work.txt': 'x' });
    other.gate('run', '--', 'sh', '-c', 'git gate declare merge; touch late.txt');
    assert.equal([only(other).state, only(other).ready], ['asking', false]);
  }),
);

test(
  'a run governs its outermost agent, across /clear, and not one started inside it',
  inWorld((world) => {
    const repo = world.repo();
    repo.write({ '../inner.sh': hook('inner', 'SessionStart') + hook('inner', 'Stop') });
    const script = [
      hook('outer', 'SessionStart'),
      'sh ../inner.sh;',
      hook('outer', 'Stop'),
      hook('outer', 'SessionEnd', { reason: 'clear' }),
      hook('cleared', 'SessionStart', { source: 'clear' }),
      hook('cleared', 'Stop'),
    ];
    const stops = repo
      .gate('run', '--', 'sh', '-c', script.join(' '))
      .stdout.split('\n')
      .filter((line) => line.includes('Stop'));
    assert.equal(stops, ['inner Stop 0', 'outer Stop 2', 'cleared Stop 2']);
    const { sessions } = repo.json('status');
    assert.equal(sessions.map(({ id }) => id).sort(), ['cleared', 'inner', 'outer']);
    assert.ok(sessions.every(({ ended }) => ended));
    assert.is(repo.notes().filter(({ kind }) => kind === 'session').length, 3);
  }),
);

test(
  "an agent whose wrapper was killed is still live, and is not anybody's leftover",
  inWorld(async (world) => {
    const repo = world.repo();
    const wrapper = repo.start(CLI, ['run', '--', 'sh', '-c', 'echo $$; exec sleep 3600']);
    const agent = Number(await eventually(() => wrapper.output.stdout));
    await eventually(() =>
      repo.read(`.git/gate/store/unsettled/session.${only(repo).id}.json`).includes(`"process":{"pid":${agent},`),
    );
    wrapper.kill('SIGKILL');
    await eventually(() => !isAlive(wrapper.pid));
    assert.equal([only(repo).liveness, repo.findings()], ['live', {}]);
  }),
);

test(
  'Ctrl-C before any change leaves no question, and after one it does',
  inWorld((world) => {
    const [calm, busy] = [world.repo('calm'), world.repo('busy')];
    calm.gate('run', '--', 'sh', '-c', 'kill -INT $$');
    busy.gate('run', '--', 'sh', '-c', 'touch left.txt; kill -INT $$');
    assert.equal([only(calm).state, only(busy).state], ['idle', 'asking']);
  }),
);

test(
  "a person settles an answered question with the board's short id",
  inWorld((world) => {
    const repo = world.repo();
    repo.gate('run', '--', 'true');
    const { id } = only(repo);
    const [short] = /run-\w+/.exec(repo.gate('status').stdout);
    assert.ok(short.length < id.length);
    for (const { stdout, stderr } of [repo.gate('declare', 'close'), repo.gate('show', short)])
      assert.match(stdout + stderr, `--session ${id}`);
    assert.is(repo.gate('declare', 'close', '--session', 'run-').code, 1);
    assert.is(repo.gate('declare', 'close', '--session', short).code, 0);
    assert.not.ok(only(repo).needsHuman);
  }),
);

test(
  "it names the worktree that it made, and does not repeat other worktrees' debt at the end",
  inWorld((world) => {
    const repo = world.repo();
    repo.gate('run', '--', 'touch', 'left.txt');
    const { stderr } = repo.gate('run', '--worktree', 'side', '--', 'true');
    assert.match(stderr, `working in ${world.path('repo.worktrees/side')}`);
    assert.is(stderr.split('left.txt').length, 2);
  }),
);

test.run();
