import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { credentialsFor } from '../../lib/sharing/peek/credentials.ts';
import { parseTarget } from '../../lib/sharing/peek/target.ts';
import { httpRemote } from '../helpers/http-remote.js';
import { findingRecord, markerRecord, sessionRecord, teamRecords, writeLedger } from '../helpers/team-ledger.js';
import { CLI, eventually, inWorld } from '../helpers/world.js';
import { HOSTILE, STEERS_TERMINAL } from './night.js';

const DEBT = [markerRecord({ findings: [findingRecord('processes', 7)] })];

const peek = (world, args, env) => world.run(CLI, ['peek', ...args], { env });

async function served(world, notes = DEBT, options = {}) {
  const remote = world.remote();
  writeLedger(remote, notes, 'refs/notes/gate');
  return { remote, server: await httpRemote(remote, options) };
}

test(
  'peek shows what status shows in a clone, with no clone, no git and a HEAD that names no branch',
  inWorld(async (world) => {
    const stale = { state: 'awaiting', proposal: 'merge', ready: true, branch: 'topic', head: '1'.repeat(40) };
    const { remote, server } = await served(world, [
      ...teamRecords({ records: 300, clones: 20 }),
      sessionRecord({ ...stale, id: 'merged', worktree: 'w2', branch: 'deleted' }),
      sessionRecord({ ...stale, note: HOSTILE }),
      { key: 'session/c2/huge', text: 'x'.repeat(50 * 1024 * 1024) },
      { key: 'session/c2/next', text: '{"v":2}' },
    ]);
    server.setMode('open');
    remote.git('branch', 'topic', 'main');
    const clone = world.clone(remote, 'clone');
    clone.git('fetch', '-q', 'origin', 'refs/notes/gate:refs/notes/gate');
    remote.git('symbolic-ref', 'HEAD', 'refs/heads/master');

    const before = readdirSync(world.dir);
    const { stdout } = world.run(process.execPath, [CLI, 'peek', server.url, '--json'], { env: { PATH: '/nowhere' } });
    const [{ url, fetchedAt, ...peeked }] = JSON.parse(stdout).repositories;
    assert.equal({ ...peeked, fetchedAt: 0 }, { ...clone.json('status'), fetchedAt: 0 });
    assert.is(peeked.sessions.find(({ id }) => id === 's1').ready, false);
    assert.is(peeked.sessions.find(({ id }) => id === 'merged').settled, 'removed');
    assert.is(peeked.unreadable.length, 2);
    assert.equal(readdirSync(world.dir), before);
    assert.not.match(peek(world, [server.url, '--all']).stdout, STEERS_TERMINAL);
  }),
);

test(
  'a password comes from the URL, a token or the credential helper, and is never printed',
  inWorld(async (world) => {
    const { server } = await served(world, DEBT, { username: 'x-access-token', password: 'se/cr@t-canary' });
    const withLogin = (password) => server.url.replace('//', `//x-access-token:${password}@`);
    const { host } = new URL(server.url);
    const attempt = (url, env) => {
      const { code, stdout, stderr } = peek(world, [url, '--html', 'page.html'], env);
      assert.not.match(stdout + stderr + readFileSync(world.path('page.html'), 'utf8'), 'canary');
      return code === 0 ? stdout : `failed: ${stderr}`;
    };
    assert.match(attempt(server.url), /^failed.*wants credentials.*GIT_GATE_TOKEN_HOST/);
    assert.match(attempt(withLogin(encodeURIComponent(server.password))), '7 leftover processes');
    assert.match(attempt(withLogin('wrong-canary')), /^failed.*refused the credentials/);
    assert.match(attempt(`${server.url}?token=canary`), /^failed/);
    assert.match(
      attempt(server.url, { GIT_GATE_TOKEN: server.password, GIT_GATE_TOKEN_HOST: host }),
      '7 leftover processes',
    );

    const seen = server.requests().length;
    const foreign = { GIT_GATE_TOKEN: server.password, GH_TOKEN: server.password, GITLAB_TOKEN: server.password };
    assert.match(attempt(server.url, foreign), /^failed.*wants credentials/);
    assert.match(attempt(server.url, { ...foreign, GIT_GATE_TOKEN_HOST: '127.0.0.1' }), /^failed.*wants credentials/);
    assert.is(server.requests().length, seen + 2, 'no token was tried');

    server.rememberPassword();
    assert.match(attempt(server.url, { GIT_GATE_TOKEN: 'expired', GIT_GATE_TOKEN_HOST: host }), '7 leftover processes');
  }),
);

// These ask which credential would be offered, and connect to nothing.
test('a token is offered to the host that it is for, and nothing is sent in clear', async () => {
  const first = async (url, env) => {
    for await (const { password } of credentialsFor(parseTarget(url), env)) return password;
  };
  const env = { GIT_GATE_TOKEN: 'ours', GIT_GATE_TOKEN_HOST: 'git.example:8443', GITHUB_TOKEN: 'hub' };
  assert.is(await first('https://git.example:8443/a.git', env), 'ours');
  assert.is(await first('https://hub.example/a.git', { ...env, GITHUB_SERVER_URL: 'https://hub.example' }), 'hub');
  for (const url of ['http://git.example:8443/a.git', 'http://u:p@git.example/a', 'http://127.0.0.1.example/a']) {
    assert.match(await first(url, env).catch(({ message }) => message), 'never sent in clear');
  }
  assert.throws(() => parseTarget('https://user:12/34@git.example/a.git'), /Percent-encode/);
});

test(
  'a URL that fails hides no other, and each failure names its cause',
  inWorld(async (world) => {
    const { remote, server } = await served(world);
    server.setMode('open');
    const hanging = await httpRemote(remote);
    hanging.setMode('hang');
    const sha256 = world.remote('sha256.git', ['--object-format=sha256']);
    const cases = [
      ['git@git.example:team/shop.git', 'Try https://git.example/team/shop.git'],
      ['ssh://git:canary@git.example:22/team/shop.git', 'Try https://git.example/team/shop.git'],
      [remote.dir, 'run `git gate status` in it'],
      [`${server.url}-missing`, 'HTTP 404'],
      [server.urlOf(sha256), 'SHA-256'],
    ];
    const { code, stdout, stderr } = peek(world, [...cases.map(([url]) => url), server.url, '--json']);
    const { repositories } = JSON.parse(stdout);
    assert.is(code, 1);
    for (const [index, [, cause]] of cases.entries()) assert.match(repositories[index].error, cause);
    assert.is(repositories.at(-1).markers.length, 1);
    assert.not.match(stdout + stderr, 'canary');
    assert.match(peek(world, [hanging.url, '--timeout', '1s']).stderr, 'not read within 1s');
  }),
);

test(
  'peek --strict fails on debt and on a repository with no ledger',
  inWorld(async (world) => {
    const { remote, server } = await served(world);
    server.setMode('open');
    assert.equal([peek(world, [server.url]).code, peek(world, [server.url, '--strict']).code], [0, 1]);
    writeLedger(remote, [markerRecord()], 'refs/notes/gate');
    assert.is(peek(world, [`${server.url}/`, '--strict']).code, 0);
    const none = peek(world, [server.urlOf(world.repo('empty.git', { commit: false, init: ['--bare'] })), '--strict']);
    assert.is(none.code, 1);
    assert.match(none.stdout, 'Nobody has shared');
  }),
);

test(
  'a server cannot make peek download or unpack without bound, or send it elsewhere',
  inWorld(async (world) => {
    const { server } = await served(world);
    const odd = world.start(process.execPath, [fileURLToPath(new URL('odd-server.js', import.meta.url)), server.url]);
    const port = await eventually(() => Number.parseInt(odd.output.stdout, 10));
    const outcomes = {
      endless: 'more than the limit of 64 MB',
      blob: 'unpacks to more than',
      delta: 'unpacks to more than',
      cut: 'damaged or cut short',
      page: 'smart HTTP',
      loop: 'HTTP 301',
      elsewhere: `redirects to ${server.url}`,
      renamed: 'Nobody has shared',
    };
    const urls = Object.keys(outcomes).map((name) => `http://127.0.0.1:${port}/${name}`);
    const { repositories } = JSON.parse(peek(world, [...urls, '--json']).stdout);
    for (const [index, outcome] of Object.values(outcomes).entries())
      assert.match(repositories[index].error ?? repositories[index].unknown[0], outcome);
    assert.equal(server.requests(), []);
  }),
);

test.run();
