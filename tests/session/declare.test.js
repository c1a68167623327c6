import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withReadOnlyGit } from '../helpers/confined.js';
import { governed, standing } from '../helpers/governed.js';
import { startSession } from '../helpers/stand-in.js';
import { HOUR, inWorld, later } from '../helpers/world.js';

function refusal(session, ...args) {
  const { code, stderr } = session.declare(...args);
  assert.is(code, 1);
  assert.not.match(stderr, /^\s+at /m);
  return stderr;
}

test(
  'each refusal names its cause',
  inWorld((world) => {
    const { session } = governed(world);
    assert.match(refusal(session, 'close'), '1 commit has not landed on "main"');
    assert.match(refusal(session, 'ship'), /ship.*merge.*done.*close.*ask.*park/s);
    assert.match(refusal(session, 'done', '--session', 'nobody'), 'unknown session "nobody"');
    assert.match(refusal(session, 'done', '--session', '../../ledger'), 'unknown session');
    assert.match(refusal(session, 'ask'), 'ask needs a note');
    assert.match(refusal(session, 'ask', '-m', 'x'.repeat(17_000)), 'the limit is 16384');
    assert.match(refusal(session, 'park', '-m', 'x', '--pid', '4194305'), 'no job with pid 4194305');
    assert.match(refusal(session, 'park', '-m', 'x', '--pid', String(session.pid)), 'the agent itself');
    assert.is(session.row().state, 'active');
  }),
);

test(
  'with nothing ahead, merge and done are false and close is true',
  inWorld((world) => {
    const { session } = governed(world, { commits: 0 });
    assert.match(refusal(session, 'done'), '0 commits ahead');
    assert.match(refusal(session, 'merge'), '0 commits ahead');
    assert.match(session.stop().block, /0 commits ahead.*declare close/);
    assert.is(session.declare('close').code, 0);
    assert.equal(standing(session), ['awaiting', 'close', false]);
  }),
);

test(
  'squashed work counts as landed, until there is a new commit',
  inWorld((world) => {
    const { repo, session } = governed(world, { commits: 2 });
    repo.git('switch', '-q', 'main');
    repo.git('merge', '--squash', 'feature');
    repo.git('commit', '-qm', 'Squash');
    repo.commit({ 'work-0.txt': 'edited since' });
    repo.git('switch', '-q', 'feature');
    assert.match(refusal(session, 'merge'), 'already landed');
    assert.is(session.declare('close').code, 0);
    repo.commit({ 'more.txt': 'x' });
    assert.match(refusal(session, 'close'), 'not landed');
  }),
);

test(
  "the base is the remote's default branch, even when the local copy is behind it",
  inWorld((world) => {
    const remote = world.remote('remote.git', ['-b', 'trunk']);
    const repo = world.clone(remote, 'clone');
    repo.git('switch', '-q', '-c', 'feature');
    const session = startSession(repo);
    repo.commit({ 'work.txt': 'x' });
    assert.match(session.declare('merge').stdout, '1 ahead and 0 behind');
    repo.git('push', '-q', 'origin', 'feature:trunk');
    assert.match(refusal(session, 'merge'), '0 commits ahead of "trunk"');
  }),
);

test(
  'with no base to compare with, a claim is unknown and never ready',
  inWorld((world) => {
    const repo = world.repo('repo', { init: ['-b', 'trunk'] }).worktree('feature');
    const session = startSession(repo);
    repo.commit({ 'work.txt': 'x' });
    assert.match(refusal(session, 'merge'), /unknown.*gate\.base/);
    repo.git('config', 'gate.base', 'trunk');
    assert.is(session.declare('merge').code, 0);
  }),
);

test(
  'on the base branch, done needs a commit made in this session and not merely pulled',
  inWorld((world) => {
    const remote = world.remote();
    const [repo, teammate] = [world.clone(remote, 'clone'), world.clone(remote, 'teammate')];
    teammate.with({ GIT_COMMITTER_DATE: '2020-01-01T00:00:00Z' }).commit({ 'theirs.txt': 'x' });
    teammate.git('push', '-q');
    const session = startSession(repo);
    repo.git('pull', '-q');
    assert.match(refusal(session, 'done'), 'no commit was made on "main" in this session');
    repo.commit({ 'work.txt': 'x' });
    repo.git('push', '-q');
    assert.is(session.declare('done').code, 0);
  }),
);

test(
  'notes come back whole, however long',
  inWorld((world) => {
    const { session } = governed(world);
    for (const note of ['"quoted" and \'single\'\nsecond line\t👩‍💻 \\ $HOME', '--force or -f?', '007']) {
      assert.is(session.declare('ask', '-m', note).code, 0);
      assert.is(session.row().note, note);
    }
    const long = 'é'.repeat(5000);
    assert.match(session.declare('ask', '-m', long).stdout, 'stored whole');
    assert.is(session.row().note, long);
  }),
);

test(
  'the nudge runs once a commit, is advice, and is shown at one stop',
  inWorld((world) => {
    const { repo, session } = governed(world);
    repo.git('config', 'gate.nudge', 'echo ran >> ../runs; echo add a changelog entry; exit 1');
    const declared = session.declare('merge');
    assert.is(declared.code, 0);
    assert.match(declared.stdout, '> add a changelog entry');
    const { code, reply } = session.stop();
    assert.equal([code, Object.keys(reply)], [0, ['systemMessage']]);
    assert.is(session.stop().stdout, '');
    session.prompt();
    session.declare('done');
    repo.commit({ 'more.txt': 'x' });
    repo.write({ 'dirty.txt': 'x' });
    session.declare('merge');
    assert.is(repo.read('../runs'), 'ran\n');
    repo.commit({ 'dirty.txt': 'x' });
    session.declare('merge');
    assert.is(repo.read('../runs'), 'ran\nran\n');
  }),
);

test(
  'a nudge from .gitgate does not run unapproved',
  inWorld((world) => {
    const { repo, session } = governed(world);
    repo.commit({ '.gitgate': '[gate]\nnudge = touch ../ran\n' });
    assert.match(session.declare('merge').stdout, 'git gate trust');
    assert.is(world.run('test', ['-e', 'ran']).code, 1);
  }),
);

test(
  'with a read-only .git the post-tool hook declares, and only for the call that asked',
  inWorld((world) => {
    const { repo, session } = governed(world);
    const command = 'git gate declare ask -m "which one?"';
    const { code, stdout } = withReadOnlyGit(session.shell, 'sh', ['-c', command]);
    assert.is(code, 0);
    const result = (from, line, env) =>
      from.hook('PostToolUse', { tool_name: 'Bash', tool_input: { command: line }, tool_response: { stdout } }, env)
        .context;

    const other = startSession(repo);
    assert.equal(
      [result(session, 'cat notes.txt'), result(other, command), result(session, command, later(HOUR))],
      ['', '', ''],
    );
    assert.equal([session.row().state, other.row().state], ['active', 'active']);
    assert.match(result(session, command), 'Declared ask');
    assert.is(session.row().note, 'which one?');
    session.tool();
    assert.is(result(session, command), '', 'a line is served once');
    assert.is(session.row().state, 'active');
  }),
);

test(
  'with a read-only .git the post-tool hook does the end',
  inWorld((world) => {
    const { repo, session } = governed(world);
    session.call(() => repo.write({ 'left.txt': 'x' }));
    const { stdout } = withReadOnlyGit(session.shell, 'git', ['gate', 'end']);
    const { context } = session.hook('PostToolUse', { tool_input: { command: 'git gate end' }, tool_response: stdout });
    assert.match(context, 'left.txt');
    assert.is(repo.notes().find(({ kind }) => kind === 'marker').state, 'debt');
  }),
);

test(
  "a person's commit that the agent undid with a soft reset is not a person's own edit",
  inWorld((world) => {
    const repo = world.repo();
    repo.gate('end');
    repo.git('switch', '-qc', 'work');
    for (const name of ['kept.txt', 'undone.txt']) repo.commit({ [name]: 'x' });
    repo.write({ 'mine.txt': 'x' });
    const session = startSession(repo);
    repo.git('reset', '-q', '--soft', 'HEAD~');
    assert.match(session.declare('merge').stderr, '1 uncommitted file: "undone.txt"');
  }),
);

test(
  "ready lapses on a person's edit after the session too",
  inWorld(async (world) => {
    const { repo, session } = governed(world);
    session.declare('merge');
    await session.end();
    assert.ok(session.row().ready);
    repo.write({ 'README.md': 'mine' });
    assert.not.ok(session.row().ready);
  }),
);

test(
  "on the base branch a teammate's fresh commit is not the session's, and its own pushed one is",
  inWorld((world) => {
    const remote = world.remote();
    const [repo, teammate] = [world.clone(remote, 'mine'), world.clone(remote, 'theirs')];
    repo.commit({ 'earlier.txt': 'x' });
    repo.git('push', '-q');
    const session = startSession(repo);
    for (const [author, code] of [
      [teammate, 1],
      [repo, 0],
    ]) {
      author.git('pull', '-q');
      author.commit({ 'work.txt': author.dir });
      author.git('push', '-q');
      repo.git('pull', '-q');
      assert.is(session.declare('done').code, code);
    }
  }),
);

test.run();
