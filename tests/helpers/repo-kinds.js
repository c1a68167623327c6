import * as assert from 'uvu/assert';
import { startSession } from './stand-in.js';

/** Debt is found, inherited and cleared, and stock git reads the ledger. */
export async function assertWholeCycle(repo) {
  const first = startSession(repo);
  assert.is(first.inherited, '');
  repo.write({ 'left.txt': 'x' });
  await first.end();

  const second = startSession(repo);
  assert.match(second.inherited, 'left.txt');
  repo.commit({ 'left.txt': 'x' });
  if (!repo.git('branch', '--show-current')) repo.git('branch', 'kept');
  await second.end();
  assert.is(startSession(repo).inherited, '');

  const { clone, id } = repo.marker();
  const key = repo.run('git', ['hash-object', '--stdin'], { input: `marker/${clone}/${id}` }).stdout.trim();
  assert.is(JSON.parse(repo.git('notes', '--ref=gate', 'show', key)).state, 'ok');
  assert.is(repo.git('notes', '--ref=gate', 'list').split('\n').length, 4);
  repo.git('fsck', '--strict');
  assert.is(repo.errors(), '');
}
