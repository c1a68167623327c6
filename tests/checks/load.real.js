import { mkdirSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { wired } from '../helpers/installed.js';
import { inWorld } from '../helpers/world.js';

// This needs no download. It is here because it takes too long for the quick tests.

test(
  'an end with 200,000 untracked files returns before they are dated, and a worker records them all',
  inWorld(async (world) => {
    const { repo, open } = wired(world);
    const session = open();
    session.turnWith(() => {
      for (let folder = 0; folder < 200; folder++) {
        mkdirSync(repo.path(`generated-${folder}`));
        for (let file = 0; file < 1000; file++) writeFileSync(repo.path(`generated-${folder}/${file}`), '');
      }
    });
    const counts = () => repo.notes().flatMap(({ findings = [] }) => findings.map(({ count }) => count));
    session.hook('SessionEnd', { reason: 'other' });
    assert.equal(counts(), []);
    await world.workersDone();
    assert.equal(counts(), [200_000]);
  }),
);

test.run();
