import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withReadOnlyGit } from '../helpers/confined.js';
import { buildFirstRelease } from '../helpers/first-release.js';
import { Installed } from '../helpers/installed.js';
import { CLI, inWorld } from '../helpers/world.js';
import { gateOk } from '../sync/team.js';

const SETTINGS = '{\n  "hooks": {},\n  "model": "mine"\n}\n';

test(
  'a clone that the first release wrote opens whole after an upgrade in place, with no new init',
  inWorld(async (world) => {
    const old = buildFirstRelease(world);
    rmSync(world.path('bin/git-gate'));
    symlinkSync(old, world.path('bin/git-gate'));

    const remote = world.remote();
    const repo = world.clone(remote, 'repo');
    repo.commit({ '.gitgate': '[gate "listed"]\ncommand = cat ../listed\n', '.gitignore': '.env\n.claude/\n' });
    repo.write({ '../listed': '', '.claude/settings.local.json': SETTINGS });
    gateOk(repo, 'init', '--agent', 'claude', '--govern');
    assert.match(repo.run('script', ['-qec', 'git gate trust', '/dev/null'], { input: 'y\n' }).stdout, 'Approved');
    const open = (where) => {
      const session = new Installed(repo, where);
      session.start();
      return session;
    };

    const asker = open(repo.worktree('asking'));
    asker.repo.write({ 'acked.txt': 'x' });
    asker.declare('ask', '-m', 'A private question?');
    await asker.end();
    gateOk(asker.repo, 'ack', 'uncommitted', '-m', 'Kept on purpose');
    const ready = open(repo.worktree('ready'));
    ready.repo.commit({ 'work.txt': 'x' });
    ready.declare('merge');
    await ready.end();
    repo.worktree('swept').write({ '.env': 'SECRET=1' });
    gateOk(repo, 'sweep', '--older-than', '0', '--yes');
    const [live, killed] = ['live', 'killed'].map((name) => open(repo.worktree(name)));
    live.repo.write({ 'in-use.txt': 'x' });
    killed.repo.write({ 'left.txt': 'x' });
    const leaked = killed.leak();
    gateOk(repo, 'sync');
    await killed.kill();
    const [notes, before] = [repo.notes(), repo.json('status')];

    world.run('sh', ['-c', 'rm -rf "$1" && cp -R "$0" "$1"', dirname(CLI), dirname(old)]);

    const essence = ({ sessions, acks }) => [
      sessions
        .map(({ id, own, state, ready, note, branch, liveness }) => [id, own, state, ready, note, branch, liveness])
        .sort(),
      acks.map(({ id, reason, until }) => [id, reason, until]),
    ];
    const sandboxed = withReadOnlyGit(repo, 'git', ['gate', 'status', '--json']);
    assert.equal(essence(JSON.parse(sandboxed.stdout)), essence(before));
    assert.match(live.stop().block, 'has not declared');
    assert.equal(essence(repo.json('status')), essence(before));
    assert.equal(repo.notes(), notes);
    assert.not.ok(existsSync(repo.path('.git/gate/state')));
    assert.match(repo.read('.git/gate-hook'), 'store/rules');

    repo.write({ '../listed': 'item\n' });
    const { context } = new Installed(repo).hook('SessionStart', { source: 'startup' });
    for (const told of ['left.txt', String(leaked), 'listed: its command lists 1 item']) assert.match(context, told);
    assert.not.match(context, /acked\.txt|in-use\.txt/);
    assert.match(live.declare('close').stderr, 'in-use.txt');
    assert.match(repo.run('git', ['push', '-q']).stderr, 'sessions left debt');
    gateOk(repo, 'restore', 'swept');
    assert.is(repo.read('../swept/.env'), 'SECRET=1');
    gateOk(repo, 'uninstall');
    assert.is(repo.read('.claude/settings.local.json'), SETTINGS);
    assert.is(repo.errors(), '');
  }),
);

test.run();
