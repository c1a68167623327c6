import { existsSync } from 'node:fs';
import * as assert from 'uvu/assert';
import { backdate } from '../helpers/incident.js';
import { startSession } from '../helpers/stand-in.js';
import { CLI, dyingAt, MINUTE } from '../helpers/world.js';

/** Kills `git gate end` at each of its steps in turn. `refLock` is the file that a git killed with it would leave. */
export async function killWriterAtEveryPoint(repo, refLock) {
  const { shell } = startSession(repo);
  const endDyingAt = (point) => shell.run(CLI, ['end'], { env: dyingAt(point) });
  const recordedCount = () => repo.notes().find(({ kind }) => kind === 'marker').findings[0].count;
  let files = 0;
  const addDebt = () => repo.write({ [`file-${files++}`]: '' });
  addDebt();
  shell.gate('end');

  let point = 1;
  let interruptedAt;
  for (; ; point++) {
    addDebt();
    if (endDyingAt(point).signal !== 'SIGKILL') break;
    await repo.world.workersDone();
    if (JSON.parse(repo.read('.git/gate/store/ledger.json')).writing) interruptedAt ??= point;
    repo.git('fsck', '--strict');
    assert.is(shell.gate('end').stderr, '');
    assert.is(recordedCount(), files, `after a kill at step ${point}`);
  }
  assert.ok(point > 10 && interruptedAt, 'the kills fell inside the write');

  addDebt();
  endDyingAt(interruptedAt);
  repo.write({ [`.git/${refLock}`]: '' });
  backdate(repo.path('.git', refLock), MINUTE);
  assert.is(shell.gate('end').stderr, '');
  assert.equal([recordedCount(), existsSync(repo.path('.git', refLock))], [files, false]);
}
