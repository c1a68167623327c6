import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { blocks } from '../helpers/docs.js';
import { governed } from '../helpers/governed.js';
import { eventually, inWorld, isAlive } from '../helpers/world.js';

test(
  'each need is notified once, with the session as JSON that stays text',
  inWorld(async (world) => {
    const { repo, session } = governed(world);
    repo.git('config', 'gate.notify', `cat >>${world.path('notices')}`);
    const question = `$(touch ${world.path('injected')}) '"\`id\` which?`;
    const notices = async () => {
      await world.workersDone();
      const lines = readFileSync(world.path('notices'), 'utf8').trim().split('\n');
      return lines.map((line) => JSON.parse(line)).map(({ id, state, note }) => [id, state, note]);
    };
    session.prompt();
    session.declare('ask', '-m', question);
    session.stop();
    assert.equal(await notices(), [[session.id, 'asking', question]]);

    session.prompt();
    session.declare('merge', '-m', 'Done');
    session.stop();
    await session.end();
    repo.gate('status');
    repo.gate('end');
    assert.equal((await notices()).slice(1), [[session.id, 'awaiting', 'Done']]);
    assert.not.ok(existsSync(world.path('injected')));
  }),
);

test(
  'a notify command that hangs holds up no hook, and one that fails shows in doctor',
  inWorld(async (world) => {
    const { repo, session } = governed(world);
    const [pid, go] = ['pid', 'go'].map((name) => world.path(name));
    repo.git(
      'config',
      'gate.notify',
      `echo $$ >${pid}; until test -e ${go}; do sleep 0.1; done; echo no route; exit 7`,
    );
    session.declare('ask', '-m', 'Which?');
    assert.is(session.stop().code, 0);
    assert.ok(isAlive(await eventually(() => existsSync(pid) && Number(readFileSync(pid, 'utf8')))));
    world.run('touch', [go]);
    await world.workersDone();
    assert.match(repo.gate('doctor').stdout, /gate.notify failed with exit code 7.*no route/s);
  }),
);

test(
  'a notify command in .gitgate never runs',
  inWorld(async (world) => {
    const { repo, session } = governed(world);
    repo.commit({ '.gitgate': `[gate]\n\tnotify = touch ${world.path('ran')}\n` });
    assert.is(session.declare('merge').code, 0);
    await session.end();
    assert.not.ok(existsSync(world.path('ran')));
  }),
);

const hasTools = ['jq', 'curl'].every((tool) => spawnSync(tool, ['--version']).status === 0);

(hasTools ? test : test.skip)(
  'the documented notices pass on the branch and the state, and an agent’s note as text',
  inWorld(async (world) => {
    const { repo, session } = governed(world);
    const heard = [];
    const server = createServer(async (request, response) => response.end(String(heard.push(await text(request)))));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    for (const tool of ['notify-send', 'osascript'])
      writeFileSync(world.path('bin', tool), `#!/bin/sh\nfor last; do :; done; echo "$last" >>${world.path('shown')}`, {
        mode: 0o755,
      });
    try {
      for (const recipe of blocks('docs/morning.md', 'sh').filter((block) => block.includes('gate.notify'))) {
        repo.run('sh', ['-c', recipe.replace('https://example.com', `http://127.0.0.1:${server.address().port}`)]);
        session.prompt();
        session.declare('ask', '-m', '"$(id)"');
        await world.workersDone();
      }
    } finally {
      server.close();
    }
    assert.is(readFileSync(world.path('shown'), 'utf8'), 'feature asking "$(id)"\n'.repeat(2));
    assert.equal(heard.map(JSON.parse), [{ text: 'feature asking' }]);
  }),
);

test.run();
