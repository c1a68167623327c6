import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { wired } from '../helpers/installed.js';
import { inWorld } from '../helpers/world.js';

/** A governed session with a commit on `topic`, in a clone that has `src/a.js` and `src/b.js`. */
function atWork(world, before = () => {}) {
  const { repo, open } = wired(world, '--govern');
  repo.commit({ 'src/a.js': 'a', 'src/b.js': 'b' });
  repo.git('switch', '-q', '-c', 'topic');
  before(repo);
  const session = open();
  session.prompt();
  session.call(() => repo.commit({ 'work.txt': 'x' }));
  const merge = () => session.call(() => session.declare('merge'), { command: 'git gate declare merge' });
  return { repo, open, session, merge };
}

const openInEditor = (repo) => {
  repo.write({ 'src/.a.js.swp': '' });
  rmSync(repo.path('src/.a.js.swp'));
};
const stashAndPop = (repo) => {
  repo.git('stash', '-q', '-u');
  repo.git('stash', 'pop', '-q');
};

const CHANGES = [
  ['a deletion', (repo) => rmSync(repo.path('src/b.js')), openInEditor],
  ['an edit', (repo) => repo.write({ 'src/b.js': 'changed' }), stashAndPop],
  ['a new file', (repo) => repo.write({ 'src/c.js': 'new' }), stashAndPop],
];

for (const [name, change, touch] of CHANGES) {
  test(
    `${name} stays the session's when a person only gives it a new time`,
    inWorld((world) => {
      const { repo, session, merge } = atWork(world);
      session.call(() => change(repo));
      assert.match(merge().stderr, 'the tree is dirty');
      touch(repo);
      assert.match(merge().stderr, 'the tree is dirty');
    }),
  );

  test(
    `${name} stays the person's when a session only gives it a new time, and not once it has been undone`,
    inWorld((world) => {
      const { repo, session, merge } = atWork(world, (repo) => {
        repo.write({ 'unrelated.txt': 'x' });
        repo.git('stash', '-q', '-u');
        change(repo);
      });
      assert.is(merge().code, 0);
      session.call(() => touch(repo));
      assert.is(merge().code, 0);
      repo.git('stash', '-q', '-u');
      repo.git('stash', 'drop', '-q');
      assert.is(merge().code, 0);
      session.call(() => change(repo));
      assert.match(merge().stderr, 'the tree is dirty');
    }),
  );
}

test(
  "a person's edit becomes the session's when that changes it further",
  inWorld((world) => {
    const { repo, session, merge } = atWork(world, (repo) => repo.write({ 'src/b.js': 'one' }));
    assert.is(merge().code, 0);
    session.call(() => repo.write({ 'src/b.js': 'two' }));
    assert.match(merge().stderr, '"src/b.js"');
  }),
);

test(
  "a deletion whose date a session's new file has hidden may be a person's",
  inWorld(async (world) => {
    const { repo, open, session } = atWork(world);
    rmSync(repo.path('src/b.js'));
    session.call(() => repo.commit({ 'src/new.js': 'x' }));
    await session.end();
    assert.match(open().inherited, /may be a person's: "src\/b.js"/);
  }),
);

/** Adds the submodule `lib`, as the person. */
function addSubmodule(repo) {
  const lib = repo.world.remote();
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', lib.dir, 'lib');
  repo.git('commit', '-q', '-m', 'Add lib');
}
const inLib = (repo) => Object.assign(repo.with({}), { dir: repo.path('lib') });

for (const [name, change] of [
  ['an edit in a submodule', (lib, text) => lib.write({ 'README.md': text })],
  ["a submodule's new commit", (lib, text) => lib.commit({ 'README.md': text })],
]) {
  test(
    `${name} belongs to whoever made it`,
    inWorld((world) => {
      const { repo, session, merge } = atWork(world, (repo) => {
        addSubmodule(repo);
        change(inLib(repo), 'person');
      });
      assert.not.match(merge().stderr, 'dirty');
      session.call(() => change(inLib(repo), 'agent'));
      assert.match(merge().stderr, /the tree is dirty.*"lib"/);
    }),
  );
}

test(
  'merge is refused while the branch needs a commit that only its own submodule has',
  inWorld((world) => {
    const { repo, session, merge } = atWork(world, addSubmodule);
    assert.is(merge().code, 0);
    session.call(() => {
      inLib(repo).commit({ 'fix.txt': 'x' });
      repo.git('commit', '-q', '-am', 'Take the fix');
    });
    assert.match(merge().stderr, 'a submodule\'s commit that is on no remote, in "lib"');
    inLib(repo).git('push', '-q', 'origin', 'HEAD:refs/heads/fix');
    assert.is(merge().code, 0);
  }),
);

for (const [who, advice, within] of [
  ['a session', /half done\. Finish it/, (session, work) => session.call(work)],
  ['a person', /may be a person's, so leave it as it is/, (_, work) => work()],
]) {
  test(
    `the next agent is told to finish a rebase only if a session began it, here ${who}`,
    inWorld(async (world) => {
      const { repo, open, session } = atWork(world, (repo) => {
        const base = repo.worktree('base', '--detach');
        repo.git('branch', '-f', 'main', base.commit({ 'work.txt': 'other' }));
      });
      within(session, () => repo.run('git', ['rebase', 'main']));
      session.stop();
      await session.end();
      assert.match(open().inherited, advice);
    }),
  );
}

test(
  "a session's file is still debt after it has spent a while in a person's stash",
  inWorld(async (world) => {
    const { repo, session } = atWork(world);
    session.call(() => repo.write({ 'src/b.js': 'changed' }));
    await session.end();
    repo.git('stash', '-q');
    assert.is(repo.gate('end', '--strict').code, 0);
    repo.git('stash', 'pop', '-q');
    assert.equal(repo.findings(), { uncommitted: 1 });
    repo.commit({ 'src/b.js': 'changed' });
    repo.commit({ 'src/b.js': 'later' });
    repo.write({ 'src/b.js': 'changed' });
    assert.equal(repo.findings(), {});
  }),
);

test.run();
