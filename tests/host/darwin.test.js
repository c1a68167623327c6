import { chmodSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { darwin } from '../../lib/host/darwin.ts';
import { cleanReasons } from '../helpers/leaks.js';
import { startSession } from '../helpers/stand-in.js';
import { eventually, HOUR, later, onMac } from '../helpers/world.js';

// Apple's lsof names unix sockets and closed terminals in its own way, which Linux's can't imitate.

/** Makes lsof give this answer, whose `$PPID` is the gate, when its arguments match the shell pattern. */
function answerLsof(repo, pattern, answer) {
  const real = repo.run('sh', ['-c', 'command -pv lsof']).stdout.trim();
  repo.write({
    '../bin/lsof': `#!/bin/sh\ncase "$*" in ${pattern}) printf "${answer}" ;; *) exec ${real} "$@" ;; esac`,
  });
  chmodSync(repo.world.path('bin/lsof'), 0o755);
}

test(
  'a connection to a unix socket spares the server, unless it comes from a leftover',
  onMac(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    const [server, leftover, outsider] = [session.leak(), session.leak(), world.orphan('sleep 3600')];
    await session.end();
    const connect = (client) =>
      answerLsof(repo, '*-U*', `p${server}\nf9\ntunix\nd0xa1\nn/tmp/socket\np${client}\nf3\ntunix\nd0xb2\nn->0xa1\n`);
    connect(outsider);
    assert.equal(cleanReasons(repo), { [server]: 'connected', [leftover]: 'proved' });
    connect(leftover);
    assert.equal(cleanReasons(repo), { [server]: 'proved', [leftover]: 'proved' });
  }),
);

test(
  'an agent whose terminal was revoked is a leftover after a silent hour',
  onMac((world) => {
    const repo = world.repo();
    const { pid } = startSession(repo);
    const afterwards = repo.with(later(2 * HOUR));
    assert.equal(cleanReasons(afterwards), {});
    answerLsof(repo, "*'-d 0'*", `p${pid}\nf0\nn(revoked)\np$PPID\nf0\nn/dev/null\n`);
    assert.equal(cleanReasons(afterwards), { [pid]: 'agent' });
  }),
);

test(
  "a session's id among the arguments is no tag",
  onMac(async (world) => {
    const repo = world.repo();
    const session = startSession(repo);
    const tag = `CLAUDE_CODE_SESSION_ID=${session.id}`;
    for (const program of [`node -e 'setInterval(() => {}, 1e6)'`, `/bin/sh -c '/bin/sleep 3600; :'`])
      world.orphan(`${program} ${tag}`);
    const leaked = session.leak();
    await session.end();
    assert.equal(cleanReasons(repo), { [leaked]: 'proved' });
  }),
);

test(
  'lsof gives the files that are open for writing by their real names, without those that were deleted',
  onMac(async (world) => {
    const script = 'touch input; exec 3<input 4>>"café log" 5>deleted; rm deleted; touch up; exec sleep 3600';
    const pid = world.orphan(`sh -c '${script}'`);
    await eventually(() => world.run('ls', ['up']).code === 0);
    assert.equal(await darwin.writtenPaths([pid]), [[pid, world.path('café log')]]);
  }),
);

test.run();
