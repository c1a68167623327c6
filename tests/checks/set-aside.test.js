import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { wired } from '../helpers/installed.js';
import { inWorld } from '../helpers/world.js';

const itemsOf = (repo, wanted) => repo.json('check').findings.find(({ check }) => check === wanted)?.items ?? [];

function stash(repo, name) {
  repo.write({ [name]: name });
  repo.git('stash', '-q', '-u', '-m', name);
}

/** Commits on a new branch and switches back. */
function strand(repo, name) {
  repo.git('switch', '-q', '-c', name);
  repo.commit({ [`${name}.txt`]: name });
  repo.git('switch', '-q', '-');
}

test(
  "a session's stash is debt until it is dropped, and a person's is a notice, even one made meanwhile in another worktree",
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const mine = repo.worktree('mine');
    const session = open();
    session.turnWith(() => {
      stash(repo, 'agent');
      repo.git('switch', '-q', '-c', 'elsewhere');
      stash(mine, 'meanwhile');
    });
    stash(repo, 'afterwards');
    assert.equal(repo.findings(), {});
    await session.end();
    assert.match(open().inherited, '1 stash that a session made: "stash@{2}: On main: agent".');
    repo.git('stash', 'drop', '-q', 'stash@{2}');
    assert.is(repo.gate('check').stdout, 'Notices:\n- stashes: 2 stashes\n');
  }),
);

test(
  "a session's stash is still its debt after a gc, and max and enabled tune the check",
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const session = open();
    session.turnWith(() => stash(repo, 'agent'));
    await session.kill();
    repo.git('gc', '-q');
    assert.equal(repo.findings(), { stashes: 1 });
    for (const setting of ['max = 1', 'enabled = false']) {
      repo.commit({ '.gitgate': `[gate "stashes"]\n${setting}\n` });
      assert.is(repo.gate('check').stdout, '');
    }
  }),
);

test(
  'commits that a session left on a branch with no worktree are debt until they are pushed or have landed',
  inWorld(async (world) => {
    const { repo, open } = wired({ repo: () => world.clone(world.remote(), 'clone') });
    const session = open();
    session.turnWith(() => {
      for (const name of ['pushed', 'squashed']) strand(repo, name);
      repo.git('branch', 'empty');
      repo.worktree('removed').commit({ 'removed.txt': 'x' });
      repo.git('worktree', 'remove', world.path('removed'));
    });
    strand(repo, 'personal');
    await session.end();
    assert.match(open().inherited, /3 branches in no worktree.*"pushed \(1 commit\)", "removed .*"squashed /);
    repo.git('push', '-q', 'origin', 'pushed');
    repo.commit({ 'squashed.txt': 'squashed' }, 'The squash');
    assert.equal(itemsOf(repo, 'branches'), ['removed (1 commit)']);
  }),
);

test(
  'no branch is debt that a person committed on or switched away from, or that lies under the current one',
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const mine = repo.worktree('mine');
    strand(repo, 'theirs');
    const session = open();
    session.turnWith(() => {
      strand(mine, 'meanwhile');
      repo.git('branch', 'copy', 'theirs');
      for (const name of ['lower', 'upper']) {
        repo.git('switch', '-q', '-c', name);
        repo.commit({ [`${name}.txt`]: name });
      }
    });
    assert.equal(session.shell.findings(), {});
    repo.git('branch', '-D', 'lower');
    repo.git('switch', '-q', 'main');
    await session.end();
    assert.equal(repo.findings(), {});
  }),
);

test(
  'a branch that a session left as ready is on the board and is no debt when its worktree is gone',
  inWorld(async (world) => {
    const { repo, open } = wired(world, '--govern');
    const session = open(repo.worktree('feature'));
    session.prompt();
    session.call(() => session.repo.commit({ 'work.txt': 'x' }));
    assert.is(session.declare('merge').code, 0);
    session.stop();
    repo.git('worktree', 'remove', session.repo.dir);
    await session.kill();
    assert.not.match(open().inherited, 'debt');
    assert.equal([repo.findings(), repo.session(session.id).ready], [{}, true]);
  }),
);

test(
  "close is refused, by name, over the session's own stash or branch, and holds over a person's",
  inWorld((world) => {
    const { repo, open } = wired(world, '--govern');
    const session = open();
    stash(repo, 'personal');
    strand(repo, 'personal');
    session.prompt();
    session.call(() => {
      stash(repo, 'agent');
      strand(repo, 'attempt');
    });
    const close = () => Object.values(session.declare('close')).join('');
    assert.match(close(), 'close does not hold: this session made 1 stash: "stash@{0}: On main: agent".');
    repo.git('stash', 'drop', '-q');
    assert.match(close(), /close does not hold: .* on 1 other branch: "attempt"/);
    repo.git('merge', '-q', 'attempt');
    assert.match(close(), 'Declared close');
    assert.is(session.stop().stdout, '');
  }),
);

test(
  'an end starts no more git processes for old branches, or for those of other worktrees, than it does with none',
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const gitCalls = async (work) => {
      const session = open();
      session.turnWith(work);
      await session.kill();
      return repo
        .with({ GIT_GATE_DEBUG: '1' })
        .gate('check')
        .stderr.match(/ran\b.* git /g).length;
    };
    const side = repo.worktree('side');
    const alone = await gitCalls(() => {});
    for (const name of ['one', 'two']) strand(repo, name);
    stash(repo, 'personal');
    assert.is(await gitCalls(() => side.commit({ 'work.txt': 'x' })), alone);
  }),
);

test(
  'what a session leaves in a tool call is not put to a sibling that has been prompted since, and is only thinking',
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const [session, sibling] = [open(), open()];
    session.turnWith(() => {
      sibling.prompt();
      stash(repo, 'agent');
      repo.write({ 'left.txt': 'x' });
    });
    await session.end();
    sibling.call(() => {});
    assert.equal(repo.findings(), { uncommitted: 1, stashes: 1 });
    assert.is(repo.marker().session, session.id);
  }),
);

test(
  'a stranded branch is still found if git gc rewrites the reflogs just after it was left',
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const session = open();
    session.turnWith(() => strand(repo, 'stray'));
    await session.kill();
    repo.git('reflog', 'expire', '--all');
    assert.is(repo.findings().branches, 1);
    repo.run('touch', ['.git/logs/HEAD']);
    assert.is(repo.findings().branches, 1, 'and if the rewriting takes a while');
  }),
);

test(
  "a person's stash that git dates by its start, in the second of the session's last call, is still the person's",
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const session = open();
    const second = Math.floor(session.turnWith(Date.now) / 1000);
    await sleep((second + 1.1) * 1000 - Date.now());
    stash(repo.with({ GIT_COMMITTER_DATE: `${second} +0000` }), 'mine');
    await session.end();
    assert.equal(repo.findings(), {});
  }),
);

test.run();
