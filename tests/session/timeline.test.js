import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { wired } from '../helpers/installed.js';
import { inWorld, killed } from '../helpers/world.js';

/** The files that are debt in a worktree, and what its notices say. */
function filesIn(repo) {
  const { findings, notices } = repo.json('check');
  const isFiles = ({ check }) => check === 'uncommitted';
  return [findings.find(isFiles)?.items ?? [], notices.filter(isFiles).map(({ summary }) => summary)];
}

test(
  "what a person changes before init, before a prompt, between tool calls or after a stop is the person's",
  inWorld(async (world) => {
    const early = world.repo();
    early.write({ 'before-init.txt': 'x' });
    const { repo, open } = wired({ repo: () => early });
    const session = open();
    assert.is(session.inherited, '');
    repo.write({ 'before-prompt.txt': 'x' });
    session.prompt();
    session.call(() => repo.write({ 'agent.txt': 'x' }));
    repo.write({ 'between-calls.txt': 'x' });
    session.call(() => {});
    session.stop();
    rmSync(repo.path('README.md'));
    assert.equal(filesIn(repo), [
      [],
      ["4 uncommitted files of a person's own", '1 uncommitted file in use by an open session'],
    ]);
    await session.end();
    await open().end();
    assert.equal(filesIn(repo), [['agent.txt'], ["4 uncommitted files of a person's own"]]);
  }),
);

test(
  "a person who touches a session's file does not make it their own, and one who commits it does",
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const session = open();
    session.turnWith(() => repo.write({ 'README.md': 'agent' }), { file_path: repo.path('README.md') }, 'Edit');
    repo.write({ 'README.md': 'agent, then person' });
    await session.end();
    assert.equal(filesIn(repo)[0], ['README.md']);
    repo.commit({ 'README.md': 'agent, then person' });
    repo.write({ 'README.md': 'person' });
    assert.equal(filesIn(repo)[0], []);
  }),
);

for (const [way, call] of Object.entries({
  'an edit tool': (main) => [{ file_path: main.path('stray.txt'), content: 'x' }, 'Write'],
  'a command': () => [{ command: 'echo x > ../repo/stray.txt' }],
})) {
  test(
    `what a session in a worktree writes to the main checkout with ${way} is that session's`,
    inWorld(async (world) => {
      const { repo, open } = wired(world);
      await open().end();
      const session = open(repo.worktree('side'));
      session.turnWith(() => repo.write({ 'mine.txt': 'a person, while the agent works elsewhere' }));
      session.turnWith(() => repo.write({ 'stray.txt': 'x' }), ...call(repo));
      await session.end();
      assert.equal([repo.marker().state, repo.marker().session], ['debt', session.id]);
      assert.equal(filesIn(repo), [['stray.txt'], ["1 uncommitted file of a person's own"]]);
    }),
  );
}

test(
  'a worktree is put to a session by when it appeared, and not by the words of a command',
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const session = open();
    session.turnWith(() => {}, { command: 'grep -r "worktree add" docs' });
    const mine = repo.worktree('mine');
    session.turnWith(
      () => {
        mine.write({ 'draft.txt': 'x' });
        repo.worktree('scripted').write({ 'left.txt': 'x' });
      },
      { command: './new-branch.sh' },
    );
    await session.end();
    const owing = repo.json('status').markers.filter(({ state }) => state === 'debt');
    assert.equal(
      owing.map(({ branch }) => branch),
      ['scripted'],
    );
  }),
);

test(
  "a live sibling's file is no flaw in a declaration, and is debt once that sibling is gone",
  inWorld(async (world) => {
    const { repo, open } = wired(world, '--govern');
    repo.git('switch', '-q', '-c', 'feature');
    const [session, sibling] = [open(), open()];
    session.prompt();
    session.call(() => repo.commit({ 'work.txt': 'x' }));
    sibling.prompt();
    sibling.call(() => repo.write({ 'theirs.txt': 'x' }));
    assert.is(session.declare('merge').code, 0);
    assert.equal([session.stop().stdout, session.row().ready], ['', true]);
    await sibling.kill();
    assert.match(open().inherited, 'theirs.txt');
  }),
);

test(
  'what changes while only a job of the session runs is debt, marked as unsure, until that job is gone',
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const session = open();
    const job = session.turnWith(() => session.leak());
    await session.end();
    repo.write({ 'late.log': 'x' });
    await killed(job);
    repo.gate('end');
    repo.write({ 'mine.txt': 'x' });
    const [{ items, summary }] = repo.json('check').findings;
    assert.equal([items, summary], [['late.log'], "1 uncommitted file that may be a person's"]);
  }),
);

test(
  'a file that a session uncommits without touching it is its debt',
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    repo.commit({ 'earlier.txt': 'x' });
    const session = open();
    session.turnWith(() => repo.git('reset', '-q', '--soft', 'HEAD~'));
    await session.end();
    assert.equal(filesIn(repo)[0], ['earlier.txt']);
  }),
);

test(
  'a session of many tool calls still dates each file, and leaves no noted hooks behind',
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const session = open();
    session.turnWith(() => repo.write({ 'first.txt': 'x' }));
    repo.write({ 'mine.txt': 'x' });
    world.run('sleep', ['0.5']);
    session.prompt();
    for (let count = 0; count < 220; count++) session.call(() => count === 100 && repo.write({ 'middle.txt': 'x' }));
    await session.end();
    assert.equal(filesIn(repo)[0], ['first.txt', 'middle.txt']);
    assert.equal(readdirSync(repo.path('.git/gate/store/events')), []);
  }),
);

test(
  'a hook that could not be recorded leaves what changed meanwhile as debt',
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const session = open();
    rmSync(repo.path('.git/gate/store/rules', session.id));
    mkdirSync(repo.path('.git/gate/ledger.lock'));
    session.turnWith(() => repo.write({ 'left.txt': 'x' }));
    rmSync(repo.path('.git/gate/ledger.lock'), { recursive: true });
    await session.end();
    assert.equal(filesIn(repo)[0], ['left.txt']);
  }),
);

test(
  'sessions that end together run git status at most twice each, and count none of the gate as a leak',
  inWorld(async (world) => {
    const { repo, open } = wired(world, '--govern');
    const sessions = Array.from({ length: 8 }, (_, index) => open(repo.worktree(`tree-${index}`)));
    const ends = sessions.map((one) =>
      one.shell.start(...one.hookCall('SessionEnd', {}, { GIT_TRACE: world.path('trace') })),
    );
    await Promise.all(ends.map(({ done }) => done));
    await world.workersDone();
    assert.ok(repo.read('../trace').match(/built-in: git status/g).length <= 2 * sessions.length);
    assert.equal(
      repo.json('status').markers.filter(({ state }) => state !== 'ok'),
      [],
    );
    assert.ok(sessions.every((one) => one.row().ended));
  }),
);

test.run();
