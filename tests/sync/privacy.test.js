import { hostname } from 'node:os';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startSession } from '../helpers/stand-in.js';
import { inWorld } from '../helpers/world.js';
import { allObjects, gateOk, leaveDebt, ledgerTip, markersOf, member, push, script, sharing } from './team.js';

async function plantCanaries(repo) {
  repo.git('checkout', '-q', '-b', 'canary-branch');
  const session = startSession(repo, { env: { TOKEN: 'canary-environment' } });
  repo.write({ 'canary-file.txt': 'x' });
  session.leak("sh -c 'sleep 3600; : canary-command'");
  session.declare('ask', '-m', 'canary-note');
  await session.end();
}

const canariesIn = (repo) => [...new Set(allObjects(repo).match(/canary-[a-z]+/g))].sort();

test(
  'no canary is in any git object, here or on the remote, until gate.detail releases its three',
  inWorld(async (world) => {
    const remote = world.remote();
    const a = member(world, remote, 'canary-path').with({ SECRET: 'canary-environment' });
    a.git('config', 'user.name', 'Test User');
    await plantCanaries(a);
    gateOk(a, 'sync');
    await push(a, 'origin', 'main');
    assert.equal(
      markersOf(remote)[0].findings.map(({ check }) => check),
      ['processes', 'uncommitted'],
    );
    for (const repo of [a, remote]) {
      assert.equal(canariesIn(repo), []);
      for (const text of [world.home, world.dir, `"${hostname()}"`])
        assert.not.ok(allObjects(repo).includes(text), text);
    }

    a.git('config', 'gate.detail', 'true');
    await push(a, 'origin', 'main');
    assert.equal(canariesIn(remote), ['canary-branch', 'canary-file', 'canary-note']);
    a.git('config', '--unset', 'gate.detail');
    await push(a, 'origin', 'main');
    assert.not.match(JSON.stringify(remote.notes()), 'canary');
  }),
);

test(
  'the name of a branch whose push is refused stays private',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    script(remote, 'hooks/update', 'case $1 in refs/heads/*) exit 1 ;; esac');
    a.git('checkout', '-q', '-b', 'canary-branch');
    leaveDebt(a);
    assert.is(a.run('git', ['push', '-u', 'origin', 'canary-branch']).code, 1);
    await world.workersDone();
    assert.is(markersOf(remote)[0].state, 'debt');
    assert.equal([...canariesIn(remote), ...canariesIn(a)], []);
  }),
);

test(
  'a remote-tracking ref does not make a name public that the remote lacks',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    a.git('checkout', '-q', '-b', 'canary-branch');
    a.git('update-ref', 'refs/remotes/origin/canary-branch', 'HEAD');
    leaveDebt(a);
    gateOk(a, 'sync');
    assert.is(markersOf(remote)[0].state, 'debt');
    assert.equal(canariesIn(remote), []);
  }),
);

test(
  'nothing is published before the first sync, or after the ledger is taken off the remote',
  inWorld(async (world) => {
    const remote = world.remote();
    const a = member(world, remote, 'a');
    a.git('config', 'gate.publish', 'always');
    leaveDebt(a);
    assert.not.match(await push(a), 'not shared');
    a.git('pull', '-q');
    assert.is(ledgerTip(remote), '');
    gateOk(a, 'sync');
    remote.git('update-ref', '-d', 'refs/notes/gate');
    await push(a);
    assert.match(await push(a), /not shared.*no longer has a ledger/);
    assert.is(await push(a), '');
    assert.is(ledgerTip(remote), '');
  }),
);

test(
  'nothing is published to another remote or push URL, even one that has a ledger',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const fork = world.clone(remote, 'fork.git', '--mirror');
    const plain = world.clone(remote, 'plain.git', '--bare');
    const before = [remote, fork, plain].map(ledgerTip);
    leaveDebt(a);
    a.git('remote', 'add', 'fork', fork.dir);
    await push(a, 'fork', 'main');
    await push(a, fork.dir, 'main');
    assert.match(gateOk(a, 'sync', 'fork'), 'goes only to origin');
    a.git('config', 'remote.origin.pushurl', plain.dir);
    await push(a);
    assert.equal([remote, fork, plain].map(ledgerTip), before);
  }),
);

test(
  'a dry run publishes nothing, however it is spelt',
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    const before = ledgerTip(remote);
    leaveDebt(a);
    a.git('config', 'alias.try', 'push --dry-run');
    for (const args of ['push --dry-run', 'push -n', 'push -un origin main', 'push origin main --dry', '-C . try']) {
      a.git(...args.split(' '));
      await world.workersDone();
      assert.is(ledgerTip(remote), before, args);
    }
    await push(a, '--no-tags');
    assert.is.not(ledgerTip(remote), before);
  }),
);

test(
  "the user's push and fetch settings take nothing else along, and prune nothing",
  inWorld(async (world) => {
    const { remote, a } = sharing(world);
    a.git('tag', '-a', '-m', 'Private', 'private');
    a.git('update-ref', 'refs/remotes/origin/gone', 'HEAD');
    for (const key of ['push.followTags', 'push.gpgSign', 'fetch.prune', 'fetch.pruneTags', 'remote.origin.mirror'])
      a.git('config', key, 'true');
    a.git('config', 'push.pushOption', 'merge_request.create');
    leaveDebt(a);
    const refs = a.git('for-each-ref', 'refs/tags', 'refs/remotes');
    const env = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.pager', GIT_CONFIG_VALUE_0: 'cat', EDITOR: 'vi' };
    const { code, stderr } = a.with(env).run('git', ['-c', 'core.editor=vi', 'gate', 'sync']);
    assert.equal([code, stderr], [0, '']);
    assert.is(remote.git('for-each-ref', '--format=%(refname)'), 'refs/heads/main\nrefs/notes/gate');
    assert.is(a.git('for-each-ref', 'refs/tags', 'refs/remotes'), refs);
  }),
);

test.run();
