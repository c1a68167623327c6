import { chmodSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { backdate } from '../helpers/incident.js';
import { HOUR, inWorld } from '../helpers/world.js';

/** `feature`, checked out, and `main` change the same line. */
function diverged(world, name) {
  const repo = world.repo(name);
  repo.git('branch', 'feature');
  repo.commit({ 'README.md': 'main\n' });
  repo.git('switch', '-q', 'feature');
  repo.commit({ 'README.md': 'one\n' });
  repo.commit({ 'README.md': 'two\n' });
  return repo;
}

test(
  'staged, unstaged and untracked files each count once, whatever their names',
  inWorld((world) => {
    const repo = world.repo('a repo, ünïcödé');
    repo.commit({ 'moved.txt': 'x', '.gitignore': 'ignored\n' });
    repo.git('mv', 'moved.txt', 'here.txt');
    repo.write({ 'README.md': 'edit', 'deep/er/two  spaces': '', 'deep/line\nbreak\u001b[31m': '', ignored: '' });
    writeFileSync(Buffer.concat([Buffer.from(`${repo.dir}/latin`), Buffer.from([0xe9])]), '');
    assert.equal(repo.findings(), { uncommitted: 6 });
    const { stdout } = repo.gate('check');
    assert.match(stdout, '"deep/er/two  spaces"');
    assert.not.match(stdout, '\u001b');
  }),
);

test(
  "the user's git config, locale and an inherited index change no verdict",
  inWorld((world) => {
    const repo = world.repo();
    repo.write({ 'new/a': '', 'new/é': '' });
    const settings = {
      'status.showUntrackedFiles': 'no',
      'status.branch': 'true',
      'status.short': 'true',
      'color.ui': 'always',
      'core.quotePath': 'true',
      'log.showSignature': 'true',
      'pager.status': 'false',
      'core.abbrev': '5',
    };
    for (const [key, value] of Object.entries(settings)) repo.git('config', '--global', key, value);
    const other = world.repo('other');
    const env = {
      LANG: 'de_DE.UTF-8',
      LANGUAGE: 'de',
      GIT_INDEX_FILE: other.path('.git/index'),
    };
    assert.equal(repo.with(env).findings(), { uncommitted: 2 });
  }),
);

test(
  'check writes nothing, and its git status takes no lock',
  inWorld((world) => {
    const repo = world.repo();
    // A stale time makes an ordinary `git status` rewrite the index.
    backdate(repo.path('README.md'), HOUR);
    const snapshot = () =>
      ['.', ...readdirSync(repo.path('.git'), { recursive: true })].map((name) => [
        name,
        statSync(join(repo.path('.git'), name)).mtimeMs,
      ]);
    const before = snapshot();
    assert.is(repo.gate('check').code, 0);
    assert.equal(snapshot(), before);
  }),
);

test(
  "a sandbox's placeholders and a nested worktree are not uncommitted work, and a nested clone is",
  inWorld((world) => {
    const repo = world.repo();
    repo.write({ '.bashrc': '', '.claude/hooks': '' });
    for (const name of ['.bashrc', '.claude/hooks']) chmodSync(repo.path(name), 0o444);
    repo.git('worktree', 'add', '-q', '.claude/worktrees/task');
    assert.equal(repo.findings(), {});
    world.repo('repo/vendor');
    assert.equal(repo.findings(), { uncommitted: 1 });
  }),
);

test(
  'a half-done operation is named with its ways out, and hides what only follows from it',
  inWorld((world) => {
    const starts = {
      rebase: ['rebase', 'main'],
      merge: ['merge', 'main'],
      'cherry-pick': ['cherry-pick', 'main'],
      revert: ['revert', 'HEAD~1'],
      bisect: ['bisect', 'start', 'HEAD', 'HEAD~2'],
    };
    for (const [name, args] of Object.entries(starts)) {
      const repo = diverged(world, name);
      repo.run('git', args);
      const [finding, ...rest] = repo.json('check').findings;
      assert.equal([finding.check, finding.summary, rest], ['operation', `a ${name} is half done`, []]);
      assert.match(
        finding.remedy,
        name === 'bisect' ? /bisect good.*bisect reset/ : new RegExp(`${name} --continue.*${name} --abort`),
      );
    }
  }),
);

test(
  'commits on no branch are debt, and a detached HEAD alone is not',
  inWorld((world) => {
    const repo = world.repo();
    repo.git('switch', '-q', '--detach');
    assert.equal(repo.findings(), {});
    repo.commit({ a: '' });
    const head = repo.commit({ b: '' });
    assert.equal(repo.findings(), { operation: 2 });
    assert.match(repo.gate('check').stdout, `git branch NAME ${head.slice(0, 12)}`);
  }),
);

test(
  'a git lock is debt once it is 10 minutes old with no git running',
  inWorld((world) => {
    const repo = world.repo();
    const side = repo.worktree('side');
    const locks = ['.git/index.lock', '.git/refs/heads/main.lock', '.git/worktrees/side/HEAD.lock'];
    repo.write(Object.fromEntries(locks.map((name) => [name, ''])));
    assert.equal(repo.findings(), {});
    for (const name of locks) backdate(repo.path(name), HOUR);
    assert.equal(repo.findings(), { locks: 3 });
    side.start('git', ['-c', 'alias.wait=!sleep 3600; :', 'wait', '-m', 'Add the gate']);
    assert.equal(repo.findings(), {});
  }),
);

test(
  "unpushed commits and a person's stash are notices and never debt",
  inWorld((world) => {
    const repo = world.clone(world.remote(), 'clone');
    repo.commit({ 'a.txt': 'x' });
    repo.write({ 'a.txt': 'y' });
    repo.git('stash', '-q');
    const { code, stdout } = repo.gate('end', '--strict');
    assert.equal([code, stdout], [0, 'Notices:\n- stashes: 1 stash\n- unpushed: 1 commit on no remote\n']);
    assert.is(repo.gate('start').stdout, '');
  }),
);

test(
  'a git status that fails is unknown, not green',
  inWorld((world) => {
    const repo = world.repo();
    repo.write({ '.git/index': 'not an index' });
    assert.is(repo.findings().uncommitted, 'unknown');
    repo.gate('end');
    assert.is(repo.marker().state, 'debt');
  }),
);

test.run();
