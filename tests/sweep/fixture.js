import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as assert from 'uvu/assert';
import { Repo } from '../helpers/repo.js';
import { CHECKOUT, DAY, later } from '../helpers/world.js';

export const IGNORED = '.env\n*.log\nignored/\nnode_modules/\n.venv/\ntarget/\n';

/** A repository that ignores the usual things, and one linked worktree, `side`. */
export function withSide(world, files = {}, init = []) {
  const repo = world.repo('repo', { commit: false, init });
  repo.commit({ '.gitignore': IGNORED, 'README.md': 'hello\n', 'src/a.txt': 'a\n', ...files });
  return { repo, side: repo.worktree('side') };
}

/** The repository as it is some days from now. */
export const after = (repo, days = 6) => repo.with(later(days * DAY));

/** What a sweep, six days on, says of each worktree, by directory name. */
export function sweep(repo, ...flags) {
  const { worktrees } = (repo.env.GATE_TEST_CLOCK_SHIFT ? repo : after(repo)).json('sweep', ...flags);
  return Object.fromEntries(worktrees.map((row) => [basename(row.path), row]));
}

export function assertKept(repo, worktree, reason, flags = ['--rescue']) {
  const row = sweep(repo, '--yes', ...flags)[basename(worktree.dir)];
  assert.match(row.reason, reason);
  assert.is(row.action, 'keep');
  assert.ok(existsSync(worktree.path('.git')));
}

/** Every name under `root` with its mode and its bytes, read without the product's help. */
export function filesIn(root, path = '', found = {}) {
  const full = Buffer.concat([Buffer.from(root), Buffer.from(path, 'latin1')]);
  const stats = lstatSync(full);
  const content = stats.isFile() ? createHash('sha1').update(readFileSync(full)).digest('hex') : '';
  found[path] = `${stats.mode.toString(8)} ${stats.isSymbolicLink() ? readlinkSync(full, 'latin1') : content}`;
  if (stats.isDirectory()) for (const name of readdirSync(full, 'latin1')) filesIn(root, `${path}/${name}`, found);
  return found;
}

/** The files, the index and HEAD, down to the staged bytes. */
export function stateOf(worktree) {
  const script = [
    'git ls-files --stage -v --resolve-undo',
    'git rev-parse HEAD; git symbolic-ref HEAD',
    'git diff --cached --binary',
    'git rev-list --walk-reflogs HEAD',
    'git for-each-ref refs/worktree refs/bisect',
  ];
  return {
    files: filesIn(worktree.dir),
    git: worktree.run('sh', ['-c', script.join(';')], { env: { GIT_OPTIONAL_LOCKS: '0' } }).stdout,
  };
}

export function collectGarbage(repo) {
  repo.git('-c', 'gc.worktreePruneExpire=now', 'gc', '-q', '--prune=now');
}

export function assertRestores(repo, worktree, before) {
  const restored = repo.gate('restore', basename(worktree.dir));
  assert.is(restored.stderr, '');
  assert.equal(stateOf(worktree), before);
  const fsck = worktree.run('git', ['fsck', '--no-dangling', '--no-progress']);
  assert.is(fsck.code, 0, fsck.stdout + fsck.stderr);
}

/** Sweeps the worktree away, prunes all that git can, restores it, and finds it as it was. */
export function assertRoundTrip(repo, worktree, ...flags) {
  const before = stateOf(worktree);
  const row = sweep(repo, '--yes', ...flags)[basename(worktree.dir)];
  assert.ok(row.rescue, row.reason);
  assert.not(existsSync(worktree.dir));
  collectGarbage(repo);
  assertRestores(repo, worktree, before);
  return row;
}

/** The repository with the CLI's steps counted: see steps.cjs. */
export function stepping(repo, settings) {
  const { NODE_OPTIONS, ...clock } = later(6 * DAY);
  const preload = JSON.stringify(join(CHECKOUT, 'tests/sweep/steps.cjs'));
  return repo.with({
    ...clock,
    NODE_OPTIONS: `${NODE_OPTIONS} --require ${preload}`,
    GATE_TEST_STEPS: JSON.stringify(settings),
  });
}

/** Runs `body` with a maker of worktrees on another file system than the world's. Skipped where there is none. */
export async function onOtherDisk(world, body) {
  if (!existsSync('/dev/shm') || statSync('/dev/shm').dev === statSync(world.dir).dev) {
    console.log('skipped: /dev/shm is not another file system');
    return;
  }
  const disk = mkdtempSync('/dev/shm/git-gate-test-');
  try {
    await body((repo, name, ...flags) => {
      repo.git('worktree', 'add', '-q', ...flags, join(disk, name));
      return new Repo(world, join(disk, name));
    }, disk);
  } finally {
    world.run('chmod', ['-R', 'u+rwX', disk]);
    rmSync(disk, { recursive: true, force: true });
  }
}

export const branches = (repo) => repo.git('for-each-ref', '--format=%(refname:short)', 'refs/heads').split('\n');

export function squash(repo, branch) {
  repo.git('merge', '-q', '--squash', branch);
  repo.git('commit', '-q', '-m', `Squash ${branch}`);
}

/** Runs the command that `text` has in backticks, as it is printed, and returns its output. */
export function runHint(repo, text, suffix = '') {
  const { code, stdout, stderr } = repo.run('sh', ['-c', `${/`(.*)`/.exec(text)[1]}${suffix}`]);
  assert.is(code, 0, stderr);
  return stdout;
}
