import { existsSync, readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { governed, standing } from '../helpers/governed.js';
import { startSession } from '../helpers/stand-in.js';
import { CLI, eventually, inWorld, isAlive, killed } from '../helpers/world.js';

const trust = (repo) => repo.run('script', ['-qec', 'git gate trust', '/dev/null'], { input: 'y\n' }).stdout;
const linesIn = (path) => (existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : []);

/** A governed session with one commit, and this `gate.verify` in the user's own config. */
function verifying(world, command) {
  const found = governed(world);
  found.repo.git('config', 'gate.verify', command);
  return found;
}

test(
  'merge is refused over failing tests with their output, and is a verified ready once they pass',
  inWorld((world) => {
    const { repo, session } = verifying(world, 'cat fixed || { echo "expected 2, got 3"; exit 1; }');
    const refused = session.declare('merge', '-m', 'tests pass');
    assert.is(refused.code, 1);
    assert.match(refused.stderr, /expected 2, got 3.*gate.verify failed with exit code 1/s);
    assert.equal([session.row().ready, session.row().verified], [false, false]);

    repo.commit({ fixed: 'yes\n' });
    assert.match(session.declare('merge').stdout, 'verified');
    assert.not.ok(session.stop().block);
    assert.equal([session.row().ready, session.row().verified], [true, true]);
    assert.is(repo.notes().find(({ kind }) => kind === 'session').verified, true);
  }),
);

test(
  'an agent that ignores the failure is blocked once, and ends as asking with the reason',
  inWorld(async (world) => {
    const { repo, session } = verifying(world, 'echo broken; exit 3');
    session.declare('merge');
    assert.match(session.stop().block, 'gate.verify failed with exit code 3');
    assert.not.ok(session.stop({ stop_hook_active: true }).block);
    await session.end();
    assert.equal(standing(session), ['asking', 'ask', false]);
    assert.match(repo.gate('show', 'feature').stdout, /gate.verify failed with exit code 3.*broken/s);
  }),
);

test(
  'with no gate.verify, verified is null and absent from the note',
  inWorld((world) => {
    const { repo, session } = governed(world);
    session.declare('merge');
    assert.equal([session.row().ready, session.row().verified], [true, null]);
    assert.not.ok('verified' in repo.notes().find(({ kind }) => kind === 'session'));
  }),
);

test(
  'one tree is tested once, whether it is reworded or declared by two sessions together, and never by a hook',
  inWorld(async (world) => {
    const { repo, session } = verifying(world, `echo run >>${world.path('runs')}; sleep 0.5`);
    const twin = startSession(repo.worktree('twin'));
    session.stop();
    assert.equal(linesIn(world.path('runs')), []);
    const both = [session, twin].map(({ shell }) => shell.start(CLI, ['declare', 'merge']).done);
    assert.equal(
      (await Promise.all(both)).map(({ code }) => code),
      [0, 0],
    );
    repo.git('commit', '-q', '--amend', '-m', 'Reworded');
    assert.is(session.declare('merge').code, 0);
    assert.equal(linesIn(world.path('runs')), ['run']);

    repo.git('config', 'gate.verify', 'false');
    assert.is(session.declare('merge').code, 1, 'a pass of another command counted');
    assert.is(session.row().ready, false);
  }),
);

test(
  'a branch cannot turn verification off, and the base’s command runs only once a person has approved it',
  inWorld((world) => {
    const repo = world.repo();
    repo.commit({ '.gitgate': `[gate]\n\tgovern = true\n\tverify = "touch ${world.path('ran')}; false"\n` });
    repo.git('branch', 'decoy', 'HEAD~1');
    repo.git('switch', '-q', '-c', 'feature');
    const session = startSession(repo);
    repo.commit({ 'work.txt': 'x' });
    assert.match(session.declare('merge').stderr, 'git gate trust');
    assert.not.ok(existsSync(world.path('ran')));

    repo.commit({ '.gitgate': '' });
    assert.match(trust(repo), /verify: "touch/);
    for (const text of ['', '[gate]\n\tverify = true\n', '[gate]\n\tbase = decoy\n', '[gate]\n\tverifyTimeout = 0\n']) {
      repo.commit({ '.gitgate': text, 'work.txt': `${text}.` });
      assert.is(session.declare('merge').code, 1, text);
      assert.is(session.row().ready, false, text);
    }
    assert.ok(existsSync(world.path('ran')));
  }),
);

test(
  'a declare that is killed leaves no pass and no process',
  inWorld(async (world) => {
    const pids = world.path('pids');
    const { session } = verifying(
      world,
      `test -e ${pids} && exit 1; sleep 3600 & echo $! >>${pids}; echo $$ >>${pids}; wait`,
    );
    const declaring = session.shell.start(CLI, ['declare', 'merge']);
    await eventually(() => linesIn(pids).length === 2);
    await killed(declaring.pid);
    await eventually(() => !linesIn(pids).some(isAlive));
    assert.is(session.row().ready, false);
    assert.match(session.declare('merge').stderr, 'failed with exit code 1');
  }),
);

test(
  'a pass over a tree that changed meanwhile, and a timeout, are refusals; no child outlives either',
  inWorld(async (world) => {
    const pids = world.path('pids');
    const detach = `setsid sh -c 'echo $$ >>${pids}; exec sleep 3600' >/dev/null 2>&1 </dev/null & sleep 0.2`;
    const { repo, session } = governed(world);
    repo.git('config', 'gate.verifyTimeout', '1s');
    for (const [command, reason] of [
      ['git commit -q --allow-empty -m Moved', 'has not run on this commit'],
      ['sleep 3600', 'timed out after 1s'],
      ['echo changed >README.md', /files changed while it ran|dirty/],
    ]) {
      repo.git('config', 'gate.verify', `${detach}; ${command}`);
      assert.match(session.declare('merge').stderr, reason);
      assert.is(session.row().ready, false);
    }
    assert.is(linesIn(pids).length, 3);
    await eventually(() => !linesIn(pids).some(isAlive));
  }),
);

test(
  'of 100 MB of output a model gets the start and the end, as plain text, in a small heap',
  inWorld((world) => {
    const flood = 'echo first; yes "a line of output" | head -c 50000000; head -c 50000000 /dev/zero | tr "\\0" x';
    const { session } = verifying(world, `${flood}; printf "\\n\\033[31mlast\\033[0m\\n"; false`);
    const { stderr } = session.shell.with({ NODE_OPTIONS: '--max-old-space-size=40' }).gate('declare', 'merge');
    assert.match(stderr, /> first\n.*> last\n.*failed with exit code 1/s);
    assert.ok(stderr.length < 10_000 && !stderr.includes('\x1b'), stderr.slice(0, 500));
  }),
);

test(
  'declare merge is approved for the agent only where it would run nothing',
  inWorld((world) => {
    const { repo, session } = governed(world);
    const approved = () =>
      ['merge', 'done', 'ask -m why'].filter((words) => session.tool(`git gate declare ${words}`).reply);
    assert.equal(approved(), ['merge', 'done', 'ask -m why']);
    repo.git('config', 'gate.verify', 'npm test');
    assert.equal(approved(), ['ask -m why']);
  }),
);

test(
  'a merge that conflicts is refused, and a ready that comes to conflict lapses, with the files named',
  inWorld(async (world) => {
    const { repo, session } = governed(world);
    const main = repo.worktree('trunk', '--detach');
    main.git('switch', '-q', 'main');
    assert.is(session.declare('merge').code, 0);
    await session.end();
    main.commit({ 'other.txt': 'no conflict' });
    assert.is(session.row().ready, true);
    main.commit({ 'work-0.txt': 'theirs' });
    assert.is(session.row().ready, false);
    assert.match(repo.gate('status').stdout, /conflicts.*work-0\.txt.*resume feature -m 'Merge main and/s);
    assert.match(startSession(repo).declare('merge').stderr, 'conflicts with the base in "work-0.txt"');
  }),
);

test(
  'commits that a branch was cut with are not its work, and --from cuts it elsewhere',
  inWorld((world) => {
    const repo = world.repo();
    repo.git('switch', '-q', '-c', 'mine');
    repo.commit({ 'mine.txt': 'a person’s' });
    const run = (flags, script) => repo.gate('run', '--worktree', ...flags, '--', 'sh', '-c', script).stderr;
    const idle = run(['idle'], 'git gate declare merge');
    assert.match(idle, '"idle" was cut from "mine", 1 commit ahead of "main" and 0 behind');
    assert.match(idle, 'none of its own');
    const again = run(['idle'], 'touch own; git add own; git commit -qm Own; git gate declare merge');
    assert.match(again, '"idle" exists already, 1 commit ahead');
    assert.equal(
      repo
        .json('status')
        .sessions.filter(({ ready }) => ready)
        .map(({ branch }) => branch),
      ['idle'],
    );

    run(['fresh', '--from', 'main'], 'true');
    assert.is(repo.git('rev-parse', 'fresh'), repo.git('rev-parse', 'main'));
    assert.match(run(['other', '--from', 'nowhere'], 'true'), '--from "nowhere" names no commit');
    assert.is(repo.git('branch', '--list', 'other'), '');
  }),
);

test(
  'the board says neither that tests failed which never ran, nor that work landed which was thrown away',
  inWorld((world) => {
    const repo = world.repo();
    repo.git('config', 'gate.verify', 'true');
    const side = repo.worktree('side');
    side.gate('run', '--', 'sh', '-c', 'touch a; git add a; git commit -qm A');
    assert.match(repo.gate('status').stdout, /done .*not verified.*git merge side/s);
    side.git('reset', '-q', '--hard', 'main');
    assert.not.match(repo.gate('status').stdout, /landed|need/);
  }),
);

test.run();
