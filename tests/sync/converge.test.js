import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { DAY, inWorld, later } from '../helpers/world.js';
import { gateOk, LEDGER, markersOf, member } from './team.js';

const keysOf = (records) => records.map(({ kind, clone, id, rev }) => `${kind}/${clone}/${id}@${rev}`).sort();

test(
  '16 clones that publish at once, from the very first sync, lose no record and never force',
  inWorld(async (world) => {
    const remote = world.remote();
    remote.git('config', 'core.logAllRefUpdates', 'always');
    const clones = Array.from({ length: 16 }, (_, index) => world.clone(remote, `clone-${index}`));
    for (const command of ['end', 'sync']) {
      const results = await Promise.all(clones.map((clone) => clone.start('git', ['gate', command]).done));
      for (const { code, stderr } of results) assert.is(code, 0, stderr);
    }
    assert.is(markersOf(remote).length, 16);
    assert.equal(keysOf(remote.notes()), keysOf(clones.flatMap((clone) => clone.notes())));
    assert.is(remote.git('log', '-g', '--format=%H', LEDGER), remote.git('rev-list', LEDGER));
  }),
);

/** Each step acts on one clone of a team. `debt` is what that clone should be seen to owe. */
const STEPS = {
  write(_, clone, number) {
    gateOk(clone.repo, 'start');
    clone.repo.git('clean', '-fq');
    clone.debt = number % 4;
    for (let file = 0; file < clone.debt; file++) clone.repo.write({ [`scratch-${file}`]: 'x' });
    gateOk(clone.repo, 'end');
  },
  push: (_, { repo }) => repo.git('push', '-q'),
  sync: (_, { repo }) => gateOk(repo, 'sync'),
  fetch: (_, { repo }) => repo.git('fetch', '-q', '--prune'),
  fetchOver: (_, { repo }) => repo.git('fetch', '-q', 'origin', '+refs/notes/*:refs/notes/*'),
  retain(_, clone) {
    clone.shift += 31 * DAY;
    clone.repo = clone.repo.with(later(clone.shift));
    gateOk(clone.repo, 'end');
  },
  losePrivate: (_, { repo }) => rmSync(repo.path('.git/gate'), { recursive: true, force: true }),
  mirror: (_, { repo }) => repo.git('push', '-q', '--mirror'),
  rollBack(remote, _, number) {
    const history = remote.git('rev-list', LEDGER).split('\n');
    remote.git('update-ref', LEDGER, history[number % history.length]);
  },
};

async function play(world, steps) {
  const remote = world.remote();
  const clones = ['a', 'b', 'c'].map((name) => ({ name, repo: member(world, remote, name), shift: 0 }));
  for (const [index, clone] of clones.entries()) {
    STEPS.write(remote, clone, index);
    STEPS.sync(remote, clone);
  }
  for (const [step, who, number] of steps) {
    STEPS[step](remote, clones[who], number);
    await world.workersDone();
  }

  for (const clone of clones) STEPS.sync(remote, clone);
  const expected = clones.map(({ name, debt }) => [`User ${name}`, debt]);
  const own = clones.flatMap(({ name, repo }) => repo.notes().filter(({ by }) => by === `User ${name}`));
  assert.equal(keysOf(remote.notes()), keysOf(own));
  for (const { repo } of clones) {
    repo.git('fetch', '-q');
    const seen = repo.json('status').markers.map(({ by, findings }) => [by, findings[0]?.count ?? 0]);
    assert.equal(seen.sort(), expected);
    assert.is(repo.errors(), '');
  }
}

test('any order of writes, publishes, fetches, retention, rollbacks and stale clones converges', () => {
  const step = fc.tuple(fc.constantFrom('write', ...Object.keys(STEPS)), fc.nat(2), fc.nat(11));
  const property = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 20 }), (steps) =>
    inWorld((world) => play(world, steps))(),
  );
  const { GATE_TEST_SEED = 4, GATE_TEST_RUNS = 2 } = process.env;
  const options = { seed: Number(GATE_TEST_SEED), numRuns: Number(GATE_TEST_RUNS), unbiased: true };
  return fc.assert(property, { ...options, endOnFailure: true, includeErrorInReport: true });
});

test.run();
