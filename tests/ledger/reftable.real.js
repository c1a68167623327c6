import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertWholeCycle } from '../helpers/repo-kinds.js';
import { inWorld } from '../helpers/world.js';
import { killWriterAtEveryPoint } from './killed-writer.js';

/** Reftable needs git 2.45. CURRENT_GIT_BIN names a directory that has one, if the git on PATH is older. */
function reftableRepo(world) {
  if (process.env.CURRENT_GIT_BIN) world.env.PATH = `${process.env.CURRENT_GIT_BIN}:${world.env.PATH}`;
  const repo = world.repo('repo', { init: ['--ref-format=reftable'] });
  assert.is(repo.git('rev-parse', '--show-ref-format'), 'reftable');
  return repo;
}

test(
  'the suite and the ledger work with reftable',
  inWorld((world) => assertWholeCycle(reftableRepo(world))),
);

test(
  'and in a linked worktree with reftable',
  inWorld((world) => assertWholeCycle(reftableRepo(world).worktree('side'))),
);

test(
  'a half-done cherry-pick is seen with reftable',
  inWorld((world) => {
    const repo = reftableRepo(world);
    const side = repo.worktree('side');
    repo.commit({ 'README.md': 'main' });
    side.commit({ 'README.md': 'side' });
    side.run('git', ['cherry-pick', 'main']);
    assert.equal(side.findings(), { operation: 1 });
  }),
);

test(
  'a killed writer wedges nothing with reftable',
  inWorld((world) => killWriterAtEveryPoint(reftableRepo(world), 'reftable/tables.list.lock')),
);

test.run();
