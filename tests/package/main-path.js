import { existsSync } from 'node:fs';
import * as assert from 'uvu/assert';
import { Installed } from '../helpers/installed.js';
import { isAlive } from '../helpers/world.js';

/** A session leaves debt, the next one clears it and is ready, a teammate sees that, and the worktree is swept. */
export async function assertMainPath(world) {
  const remote = world.remote();
  const repo = world.clone(remote, 'app');
  repo.git('gate', 'init', '--agent', 'claude', '--govern');
  const side = repo.worktree('side');

  const first = new Installed(repo, side);
  first.start();
  first.prompt();
  first.tool();
  side.write({ 'left.txt': 'x' });
  const leaked = first.leak();
  assert.ok(first.stop().block, 'a stop with no declaration is blocked');
  await first.end();
  assert.equal(side.findings(), { processes: 1, uncommitted: 1 });

  const second = new Installed(repo, side);
  assert.match(second.start(), 'left.txt');
  second.prompt();
  second.tool();
  second.shell.git('gate', 'clean', '--yes');
  assert.not.ok(isAlive(leaked));
  side.commit({ 'left.txt': 'x' });
  assert.is(second.declare('merge', '-m', 'Done').code, 0);
  assert.not.ok(second.stop().block);
  await second.end();
  assert.equal(side.findings(), {});

  side.git('push', '-q', 'origin', 'side');
  side.git('gate', 'sync');
  const teammate = world.clone(remote, 'teammate');
  teammate.git('gate', 'sync');
  assert.ok(teammate.session(second.id).ready);

  repo.git('merge', '-q', 'side');
  repo.git('gate', 'sweep', '--landed', '--yes');
  assert.not.ok(existsSync(side.dir));
  assert.is(repo.errors(), '');
  assert.ok(repo.json('doctor').ok);
}
