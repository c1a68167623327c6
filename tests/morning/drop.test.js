import { existsSync, readdirSync, renameSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startSession } from '../helpers/stand-in.js';
import { inWorld, isAlive } from '../helpers/world.js';
import { assertRestores, branches, collectGarbage, stateOf, withSide } from '../sweep/fixture.js';

const drop = (repo, ...args) => repo.json('drop', ...args).dropped;

test(
  'a dirty worktree, a loose branch and a worktree whose files are gone are put away unlanded, and come back whole',
  inWorld(async (world) => {
    const { repo, side } = withSide(world);
    const session = startSession(side);
    side.commit({ 'work.txt': 'work' });
    session.declare('ask', '-m', 'Which?');
    await session.end();
    side.write({ 'draft.txt': 'draft', '.env': 'secret', 'node_modules/a/index.js': 'a' });
    const [gone, loose] = ['gone', 'loose'].map((name) => repo.worktree(name));
    const commits = [gone, loose].map((worktree) => worktree.commit({ 'own.txt': worktree.dir }));
    gone.write({ 'staged.txt': 'staged only' });
    gone.git('add', 'staged.txt');
    const before = [side, gone].map(stateOf);
    repo.git('worktree', 'remove', loose.dir);
    renameSync(gone.dir, world.path('unmounted'));

    const commit = '1 commit that has not landed';
    assert.equal(
      drop(repo, 'side', 'gone', 'loose').map(({ losses }) => losses),
      [[commit, '1 uncommitted file'], [commit, "git's record of a worktree whose files are not there"], [commit]],
    );
    drop(repo, '--yes', side.dir, 'side', 'gone', 'loose');
    assert.equal([branches(repo), existsSync(side.dir)], [['main'], false]);
    assert.is(repo.git('worktree', 'list').split('\n').length, 1);
    repo.git('reflog', 'expire', '--expire=now', '--all');
    collectGarbage(repo);

    assertRestores(repo, side, before[0]);
    renameSync(world.path('unmounted'), gone.dir);
    assertRestores(repo, gone, before[1]);
    repo.gate('restore', 'loose');
    assert.equal(repo.git('rev-parse', 'gone', 'loose').split('\n'), commits);
  }),
);

test(
  'the main worktree, a trunk, a live session, a process and a person’s lock are each refused',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    startSession(side);
    const pid = world.orphan('sleep 3600', { cwd: repo.worktree('busy').dir });
    repo.git('worktree', 'lock', repo.worktree('locked').dir);
    repo.git('switch', '-q', '-c', 'here');
    assert.equal(
      drop(repo, 'here', 'main', 'side', 'busy', 'locked').map(({ action, reason }) => `${action}: ${reason}`),
      [
        'keep: the main worktree, a rebase or a bisect has this branch',
        'keep: it is a branch that work lands on',
        'keep: its session is still open. Quit the agent first',
        `keep: process ${pid} is running in it; \`ps -fp ${pid}\` shows what it is, and its owner has to end it first`,
        `keep: locked with no reason given; \`git worktree unlock ${world.path('locked')}\` releases it`,
      ],
    );
  }),
);

test(
  'drop says what it would lose and changes nothing unasked; then it ends the processes and clears the row, until restore',
  inWorld(async (world) => {
    const { repo, side } = withSide(world);
    repo.git('config', 'gate.govern', 'true');
    const [session, other] = [side, repo.worktree('other')].map((worktree) => startSession(worktree));
    const [pid, othersPid] = [session.leak(), other.leak()];
    session.call(() => [side.commit({ 'work.txt': 'work' }), side.write({ 'draft.txt': 'draft' })]);
    session.declare('ask', '-m', 'Which?');
    await Promise.all([session.end(), other.end()]);

    const { stdout } = repo.gate('drop', 'side');
    for (const part of ['ends 1 process: sleep', '1 commit that has not landed', '1 uncommitted file', 'Add --yes'])
      assert.match(stdout, part);
    assert.ok(isAlive(pid) && existsSync(side.dir));

    const restore = /`git gate (restore \S+)`/.exec(repo.gate('drop', 'side', '--yes').stdout)[1];
    assert.equal([pid, othersPid].map(isAlive), [false, true]);
    assert.equal([repo.session(session.id).needsHuman, repo.session(session.id).settled], [false, 'dropped']);
    assert.not.match(repo.gate('status').stdout, 'side');

    repo.gate(...restore.split(' '));
    assert.match(repo.gate('status').stdout, /Debt.*side.*1 uncommitted file/s);
    assert.equal([session.row().needsHuman, session.row().state], [true, 'asking']);
  }),
);

test(
  'a session in the main worktree is refused, and one name that is unknown stops them all',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    repo.gate('run', '--', 'false');
    const refused = repo.gate('drop', '--yes', 'main');
    assert.is(refused.code, 1);
    repo.gate(
      ...(/`git gate (declare .*)`/.exec(refused.stderr)?.[1].split(' ') ?? assert.unreachable(refused.stderr)),
    );
    assert.not.ok(repo.json('status').sessions[0].needsHuman);
    assert.match(repo.gate('drop', '--yes', 'side', 'nobody').stderr, 'no session has the branch, worktree or id');
    assert.ok(existsSync(side.dir));
  }),
);

test(
  'a worktree that has moved on to another branch stays when the old branch is dropped',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    side.git('switch', '-q', '-c', 'first');
    side.gate('run', '--', 'sh', '-c', 'touch a; git add a; git commit -qm A; git gate declare merge');
    side.git('switch', '-q', 'side');
    drop(repo, '--yes', 'first');
    assert.equal([branches(repo), existsSync(side.dir)], [['main', 'side'], true]);
    assert.equal(
      repo.json('status').sessions.filter(({ needsHuman }) => needsHuman),
      [],
    );
  }),
);

test(
  'the remedy that sweep gives for a worktree that was deleted by hand forgets it',
  inWorld((world) => {
    const { repo, side } = withSide(world);
    world.run('rm', ['-rf', side.dir]);
    const remedy = /`(git gate drop .*)`/.exec(repo.gate('sweep').stdout)[1];
    assert.is(repo.run('sh', ['-c', `${remedy} --yes`]).code, 0);
    assert.equal([repo.git('worktree', 'list').split('\n').length, branches(repo)], [1, ['main']]);
  }),
);

test(
  'of a name that was dropped twice, restore asks which, and brings back only that one’s row',
  inWorld((world) => {
    const repo = world.repo();
    for (const night of ['first', 'second']) {
      repo.gate('run', '--worktree', 'job', '--', 'git', 'gate', 'declare', 'ask', '-m', night);
      drop(repo, '--yes', 'job');
    }
    const choices = [...repo.gate('restore', 'job').stderr.matchAll(/git gate restore (\S+)/g)].map(([, name]) => name);
    assert.is(repo.gate('restore', choices[1]).code, 0);
    const waiting = repo.json('status').sessions.filter(({ needsHuman }) => needsHuman);
    assert.equal([choices[0], waiting.map(({ note }) => note)], ['job-2', ['first']]);
  }),
);

test(
  'what a session leaves after a resume is still its own, and goes with it',
  inWorld((world) => {
    const repo = world.repo();
    const start = `echo '{"session_id":"talk","source":"resume"}' | git-gate hook claude SessionStart >/dev/null`;
    const agent = `export CLAUDE_PID=$$ CLAUDE_CODE_SESSION_ID=talk; ${start}; sleep 3600 >/dev/null 2>&1 & echo $!; exit 1`;
    const pids = [1, 2].map(() => Number(repo.gate('run', '--worktree', 'job', '--', 'sh', '-c', agent).stdout));
    assert.equal(
      drop(repo, '--yes', 'job').map(({ action, reason }) => [action, reason]),
      [['drop', undefined]],
    );
    assert.equal(pids.map(isAlive), [false, false]);
  }),
);

test(
  'the folder that run made for its worktrees goes with the last of them, and comes back with restore',
  inWorld((world) => {
    const repo = world.repo();
    for (const name of ['one', 'fix/two']) repo.gate('run', '--worktree', name, '--', 'true');
    drop(repo, '--yes', 'fix/two');
    assert.equal(readdirSync(world.path('repo.worktrees')), ['one']);
    drop(repo, '--yes', 'one');
    assert.not(existsSync(world.path('repo.worktrees')));
    repo.gate('restore', 'two');
    assert.ok(existsSync(world.path('repo.worktrees/fix/two/README.md')));
  }),
);

test.run();
