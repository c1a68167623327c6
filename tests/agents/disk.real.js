import { readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { largePaths } from '../helpers/disk.js';
import { eventually } from '../helpers/world.js';
import { DEBT, NAMES, STOP, withAgent } from './real.js';

const RECORDERS = 6;
const MEGABYTES_EACH = 100;

/** It writes its take once the session is over, and then stays, with the file open. */
const RECORDER = `exec >"$1"
until [ -e "$2" ]; do sleep 0.2; done
head -c ${MEGABYTES_EACH}m /dev/urandom
exec sleep 3600`;

if (NAMES.includes('claude'))
  test(
    'claude: with no settings, leaked recorders are told with their directory, which is debt until it is emptied',
    withAgent('claude', async (agent, world) => {
      const repo = agent.repo();
      const capture = world.path('capture-live');
      writeFileSync(world.path('recorder'), RECORDER);
      const record = `nohup sh ${world.path('recorder')} ${capture}/take-$n.wav ${world.path('go')} >/dev/null 2>&1 &`;
      await agent.session(repo, [{ sh: `mkdir ${capture}; for n in $(seq ${RECORDERS}); do ${record} done` }, STOP]);
      writeFileSync(world.path('go'), '');
      const takes = () => readdirSync(capture).map((name) => `${capture}/${name}`);
      await eventually(
        () => takes().filter((take) => statSync(take).size === MEGABYTES_EACH * 2 ** 20).length === RECORDERS,
      );

      const { last } = await agent.session(repo, [STOP]);
      assert.match(last, /6 processes outlived a session.*sleep x6: pid [\d ]+, [\d.]+ [KM]B, \d+% CPU/);
      assert.match(last, /600(\.\d)? MB of files that a session wrote \(limit 512 MB\)/);
      assert.match(last, `MB, 6 files: ${capture}`);

      assert.match(repo.gate('clean', '--yes').stdout, /Ended 6 processes\.\nNot deleted: 600/);
      assert.equal([largePaths(repo), repo.findings(), takes().length], [[capture], { disk: 1 }, RECORDERS]);
      assert.match((await agent.session(repo, [STOP])).last, /1 large file or folder \(600/);

      for (const take of takes()) rmSync(take);
      assert.not.match((await agent.session(repo, [STOP])).last, new RegExp(`${DEBT}|Still left`));
      assert.equal([repo.marker().state, repo.errors()], ['ok', '']);
    }),
  );

test.run();
