import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CLI, inWorld } from '../helpers/world.js';
import {
  after,
  assertRestores,
  assertRoundTrip,
  collectGarbage,
  onOtherDisk,
  stateOf,
  stepping,
  withSide,
} from './fixture.js';

const SEED = Number(process.env.GATE_TEST_SEED ?? 5);
const RUNS = Number(process.env.GATE_TEST_RUNS ?? 6);

/** A character for each byte: the last two are UTF-8 and not UTF-8. */
const NAMES = ['README.md', 'a.txt', '.env', 'x.log', 'a b', '-rf', 'new\nline', '"q\\*', 'caf\xc3\xa9', '\xff\xfe'];
const DIRECTORIES = ['', 'src/', 'ignored/', 'src/d\xe9ep/er/'];

const actions = fc.record({
  kind: fc.constantFrom('write', 'write', 'write', 'link', 'delete', 'mkdir'),
  directory: fc.constantFrom(...DIRECTORIES),
  name: fc.constantFrom(...NAMES),
  bytes: fc.oneof(fc.uint8Array({ maxLength: 200 }), fc.constant('a\r\nb\n')),
  mode: fc.constantFrom(0o644, 0o755, 0o600, 0o444),
  git: fc.constantFrom('', '', 'add', 'add', 'intend', 'commit', 'amend', 'hide'),
});
const recipes = fc.record({ detached: fc.boolean(), steps: fc.array(actions, { minLength: 6, maxLength: 14 }) });

/** Small, since every file adds steps to be killed at. */
const ONE_OF_EACH = {
  steps: [
    { kind: 'write', directory: '', name: 'a b', bytes: 'staged', mode: 0o755, git: 'add' },
    { kind: 'write', directory: '', name: 'a b', bytes: 'unstaged', mode: 0o644 },
    { kind: 'write', directory: '', name: '.env', bytes: 'ignored', mode: 0o600 },
    { kind: 'link', directory: '', name: '\xff' },
  ],
};

function build(worktree, { detached, steps }) {
  if (detached) worktree.git('switch', '-q', '--detach');
  for (const { kind, directory, name, bytes, mode, git } of steps) {
    const raw = (path) => Buffer.from(path, 'latin1');
    const path = raw(`${worktree.dir}/${directory}${name}`);
    mkdirSync(raw(`${worktree.dir}/${directory}`), { recursive: true });
    rmSync(path, { force: true, recursive: true });
    if (kind === 'link') symlinkSync(mode === 0o644 ? '/nowhere' : '../README.md', path);
    if (kind === 'mkdir') mkdirSync(path, 0o750);
    if (kind === 'write') {
      writeFileSync(path, bytes);
      chmodSync(path, mode);
    }
    // Git refuses some of these, such as hiding a file that it does not track.
    const onPath = (...args) => worktree.run('git', args, { input: raw(`${directory}${name}\0`) });
    if (git === 'intend') onPath('--literal-pathspecs', 'add', '-N', '--pathspec-from-file=-', '--pathspec-file-nul');
    else if (git) onPath('update-index', '--add', '--remove', '--replace', '-z', '--stdin');
    if (git === 'hide') onPath('update-index', '--skip-worktree', '-z', '--stdin');
    if (git === 'commit' || git === 'amend')
      worktree.git('commit', '-q', '--allow-empty', '-m', git, ...(git === 'amend' ? ['--amend'] : []));
  }
}

/** Calls `body` with a repository and a worktree of it, on the repository's file system or on another. */
function scene(isFar, body) {
  return inWorld((world) => {
    const { repo, side } = withSide(world, { '.gitattributes': 'a.txt text\n' });
    if (!isFar) return body(repo, side);
    repo.git('worktree', 'remove', side.dir);
    return onOtherDisk(world, (worktreeThere) => body(repo, worktreeThere(repo, 'far')));
  })();
}

function assertTidy(repo, worktree) {
  assert.equal(
    readdirSync(dirname(worktree.dir)).filter((name) => name.startsWith('.git-gate')),
    [],
  );
  assert.equal(readdirSync(repo.path('.git/gate/rescues')), []);
  assert.not.match(repo.git('worktree', 'list') + repo.git('for-each-ref'), /locked|rescues/);
}

for (const isFar of [false, true]) {
  const where = isFar ? 'on another file system' : 'beside the repository';

  test(`a random worktree ${where} is the same after sweep, gc and restore`, () =>
    fc.assert(
      fc.asyncProperty(recipes, (random) =>
        scene(isFar, (repo, worktree) => {
          build(worktree, random);
          assertRoundTrip(repo, worktree, '--rescue');
          assertTidy(repo, worktree);
        }),
      ),
      { seed: SEED + Number(isFar), numRuns: RUNS, endOnFailure: true },
    ));

  test(`sweep and restore ${where}, killed at each step, lose nothing and finish the second time`, () =>
    scene(isFar, (repo, worktree) => {
      build(worktree, ONE_OF_EACH);
      const before = stateOf(worktree);
      const name = basename(worktree.dir);
      const sweeping = ['sweep', '--yes', '--rescue', '--older-than=0'];
      const prune = () => repo.run('sh', ['-c', 'git worktree prune && git prune --expire=now']);
      let killAt = 1;
      for (let wasKilled = true; wasKilled; killAt++) {
        const isKilled = (...args) => stepping(repo, { killAt }).run(CLI, args).signal === 'SIGKILL';
        wasKilled = isKilled(...sweeping);
        prune();
        const second = after(repo).run(CLI, sweeping);
        assert.is(second.code, 0, `step ${killAt}: ${second.stdout}${second.stderr}`);
        assert.not(existsSync(worktree.dir), `step ${killAt}: ${second.stdout}`);

        if (isKilled('restore', name)) {
          wasKilled = true;
          prune();
          repo.run(CLI, ['restore', name]);
        }
        assert.equal(stateOf(worktree), before, `step ${killAt}`);
      }
      assert.ok(killAt > 20, `only ${killAt} steps were seen`);
      after(repo).gate(...sweeping);
      collectGarbage(repo);
      assertRestores(repo, worktree, before);
      assertTidy(repo, worktree);
    }));
}

test.run();
