// npm run soak -- [--sessions 1000] [--seed 1]
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { UNSHARE } from '../helpers/confined.js';
import { Engine } from '../helpers/engine.js';
import { World } from '../helpers/world.js';
import { Lane, planSessions } from './lane.js';
import { Tally } from './tally.js';

const CLONES = 4;

// Each clone gets a small disk of its own to fill, which takes a mount namespace.
if (!process.env.SOAK_HAS_MOUNTS) {
  const args = [...UNSHARE, '--mount', process.execPath, fileURLToPath(import.meta.url), ...process.argv.slice(2)];
  process.exit(
    spawnSync('unshare', args, { stdio: 'inherit', env: { ...process.env, SOAK_HAS_MOUNTS: '1' } }).status ?? 1,
  );
}

const { values } = parseArgs({
  options: { sessions: { type: 'string', default: '1000' }, seed: { type: 'string', default: '1' } },
});
const world = new World();
const tally = new Tally();
const lanes = [];
try {
  const remote = world.remote();
  const engine = new Engine(world);
  for (let index = 0; index < CLONES; index++) lanes.push(new Lane(world, remote, engine, `clone-${index}`, tally));
  const perLane = Math.ceil(Number(values.sessions) / CLONES);
  // Every lane comes to rest before the disks go, or their errors would hide the first.
  const played = await Promise.allSettled(
    lanes.map((lane, index) => lane.play(planSessions(Number(values.seed) * CLONES + index, perLane))),
  );
  for (const { reason } of played) if (reason) throw reason;
  await world.workersDone();
  for (const lane of lanes) await lane.audit();
  await world.workersDone();
  const expected = lanes.flatMap((lane) => lane.things.map(({ pid }) => pid));
  for (const pid of world.pids())
    tally.expect('process or lock left by the gate', expected.includes(pid), `pid ${pid}`);
  tally.expect(
    'process or lock left by the gate',
    remote.run('git', ['fsck', '--strict']).code === 0,
    'the remote fails fsck',
  );
} finally {
  for (const lane of lanes) world.run('umount', ['--lazy', lane.disk]);
  await world.destroy();
}
console.log(`Soak with seed ${values.seed}\n${tally.report()}`);
process.exitCode = tally.faults.length > 0 ? 1 : 0;
