import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Repo } from '../helpers/repo.js';
import { assertWholeCycle } from '../helpers/repo-kinds.js';
import { inWorld } from '../helpers/world.js';

function cloneOverFile(world, ...flags) {
  const source = world.repo('source');
  source.commit({ 'second.txt': 'x' });
  source.git('config', 'uploadpack.allowFilter', 'true');
  return world.clone(`file://${source.dir}`, 'clone', ...flags);
}

const KINDS = {
  'a linked worktree': (world) => world.repo().worktree('side'),
  'a detached worktree': (world) => world.repo().worktree('side', '--detach'),
  'a repository with no commits': (world) => world.repo('repo', { commit: false }),
  'a shallow clone': (world) => cloneOverFile(world, '--depth=1'),
  'a partial clone': (world) => cloneOverFile(world, '--filter=blob:none'),
  'a SHA-256 repository': (world) => world.repo('repo', { init: ['--object-format=sha256'] }),
  "a bare repository's worktree": (world) => world.remote().worktree('side'),
  'a path with spaces, quotes and accents': (world) => world.repo("it's ünï côde"),
  'a separate git directory': (world) => world.repo('repo', { init: ['--separate-git-dir', world.path('apart.git')] }),
  'a submodule': (world) => {
    const outer = world.repo('outer');
    outer.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', world.repo('inner').dir, 'inner');
    return new Repo(world, outer.path('inner'));
  },
};

for (const [kind, make] of Object.entries(KINDS)) {
  test(
    `the suite and the ledger work in ${kind}`,
    inWorld((world) => assertWholeCycle(make(world))),
  );
}

test(
  'a bare repository says that it has no worktree',
  inWorld((world) => {
    const { code, stderr } = world.remote().gate('end');
    assert.is(code, 1);
    assert.match(stderr, 'bare repository');
  }),
);

test.run();
