import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inWorld } from '../helpers/world.js';
import { gateOk, init, leaveDebt, ledgerTip, markersOf, push, said, script, sharing } from './team.js';

/** Every hook with its mode and content, and the config. */
function wiringOf(repo) {
  const list = 'ls -d hooks* gate-git*; ls -lA hooks | cut -c1-10; ls -A hooks; cat hooks/* config';
  return repo.run('sh', ['-c', `cd .git; ${list}`]).stdout;
}

function cloned(world, ...flags) {
  const remote = world.remote();
  return { remote, repo: world.clone(remote, 'a', ...flags) };
}

const SETUPS = {
  'no hooks'() {},
  'no hooks directory': (repo) => rmSync(repo.path('.git/hooks'), { recursive: true }),
  'hooks, one of them a link'(repo) {
    script(repo, '.git/hooks/pre-push', 'exit 0');
    script(repo, '.git/hooks/pre-commit', 'exit 0');
    symlinkSync('pre-commit', repo.path('.git/hooks/post-checkout'));
  },
  "the user's own gc settings": (repo) => repo.git('config', 'gc.cruftPacks', 'true'),
};

for (const [name, setUp] of Object.entries(SETUPS)) {
  test(
    `with ${name}, a second init changes nothing and uninstall restores every byte`,
    inWorld(async (world) => {
      const { repo } = cloned(world);
      setUp(repo);
      const before = wiringOf(repo);
      init(repo);
      const wired = wiringOf(repo);
      assert.match(wired, '+refs/notes/gate*:refs/gate/remotes/origin/gate*');
      init(repo);
      assert.is(wiringOf(repo), wired);
      assert.is(repo.git('status', '--porcelain'), '');
      repo.git('pull', '-q');
      gateOk(repo, 'uninstall');
      assert.is(wiringOf(repo), before);
    }),
  );
}

test(
  'a hook in another language keeps its arguments and stdin, and its failure still stops the push',
  inWorld(async (world) => {
    const { remote, repo } = cloned(world);
    const body = `const fs = require('fs');
      fs.writeFileSync('.git/seen', JSON.stringify([...process.argv.slice(2), fs.readFileSync(0, 'utf8')]));
      process.exit(fs.existsSync('.git/refuse') ? 3 : 0);`;
    script(repo, '.git/hooks/pre-push', body, process.execPath);
    init(repo);
    gateOk(repo, 'sync');
    leaveDebt(repo);
    const [old, empty] = [remote.git('rev-parse', 'main'), ledgerTip(remote)];
    const commit = repo.commit({ 'work.txt': 'x' });
    repo.write({ '.git/refuse': '' });
    assert.is(repo.run('git', ['push']).code, 1);
    assert.equal([remote.git('rev-parse', 'main'), ledgerTip(remote)], [old, empty]);
    const line = `refs/heads/main ${commit} refs/heads/main ${old}\n`;
    assert.equal(JSON.parse(repo.read('.git/seen')), ['origin', remote.dir, line]);
    rmSync(repo.path('.git/refuse'));
    assert.match(await push(repo), 'git gate');
    assert.is(markersOf(remote).length, 1);
  }),
);

test(
  'a hook that goes by its own name, its neighbours or a relative link still works, and one that was off stays off',
  inWorld(async (world) => {
    const { repo } = cloned(world);
    script(repo, 'tools/dispatch', 'for part in "$(dirname "$0")/$(basename "$0").d"/*; do "$part" "$@"; done');
    script(repo, '.git/hooks/post-checkout.d/greet', 'echo "greeted $3" >&2');
    symlinkSync('../../tools/dispatch', repo.path('.git/hooks/post-checkout'));
    chmodSync(script(repo, '.git/hooks/pre-push', 'exit 1'), 0o644);
    init(repo);
    assert.is(said(repo, 'checkout', '-b', 'side'), 'greeted 1\n');
    assert.is(await push(repo, 'origin', 'side'), '');
  }),
);

test(
  'a script that other hooks link to stays where it is',
  inWorld(async (world) => {
    const { repo } = cloned(world);
    script(repo, '.git/hooks/pre-push', 'basename "$0" >&2');
    symlinkSync('pre-push', repo.path('.git/hooks/pre-commit'));
    assert.match(init(repo), 'gate-git-hooks/pre-push"; ');
    assert.is(said(repo, 'commit', '--allow-empty', '-m', 'Empty'), 'pre-commit\n');
  }),
);

test(
  'a hook that was edited or replaced after init is never lost',
  inWorld(async (world) => {
    const { repo } = cloned(world);
    script(repo, '.git/hooks/pre-push', 'echo first');
    init(repo);
    script(repo, '.git/hooks/pre-push', 'echo second');
    const edited = repo.read('.git/hooks/post-checkout').replace('input=', 'echo mine >&2; input=');
    repo.write({ '.git/hooks/post-checkout': edited });
    init(repo);
    gateOk(repo, 'uninstall');
    assert.match(repo.read('.git/hooks/pre-push'), 'second');
    assert.match(repo.run('sh', ['-c', 'cat .git/hooks-before-gate/*']).stdout, 'first');
    assert.is(said(repo, 'checkout', '-b', 'side'), 'mine\n');
  }),
);

const ELSEWHERE = {
  'a global core.hooksPath': (repo, shared) => repo.git('config', '--global', 'core.hooksPath', shared),
  'a link in place of .git/hooks'(repo, shared) {
    rmSync(repo.path('.git/hooks'), { recursive: true });
    symlinkSync(shared, repo.path('.git/hooks'));
  },
};

for (const [name, setUp] of Object.entries(ELSEWHERE)) {
  test(
    `${name} is never written to, and the line that init prints works`,
    inWorld(async (world) => {
      const { repo } = cloned(world);
      mkdirSync(world.path('all-hooks'));
      setUp(repo, world.path('all-hooks'));
      const [line] = /h=.*pre-push.*/.exec(init(repo));
      assert.equal(readdirSync(world.path('all-hooks')), []);
      assert.is(repo.run('git', ['config', '--local', 'core.hooksPath']).code, 1);
      script(repo, '../all-hooks/pre-push', `set -e\n${line}`);
      assert.not.match(init(repo), 'pre-push');
      leaveDebt(repo);
      assert.match(await push(repo), '1 uncommitted file');
      gateOk(repo, 'uninstall');
      assert.is(await push(repo), '');
    }),
  );
}

test(
  "checking out a stranger's .githooks runs none of it",
  inWorld(async (world) => {
    const { repo } = cloned(world);
    init(repo);
    script(repo, '.githooks/post-checkout', `touch ${world.path('ran')}`);
    repo.git('add', '.');
    repo.git('checkout', '-q', '-b', 'stranger');
    assert.not.ok(existsSync(world.path('ran')));
  }),
);

test(
  'the hooks work with no Node on the PATH, and are quiet when the gate is gone',
  inWorld(async (world) => {
    const { repo } = cloned(world);
    init(repo);
    leaveDebt(repo);
    mkdirSync(world.path('tools'));
    for (const tool of ['git', 'cat', 'dirname', 'grep', 'mkdir', 'date'])
      symlinkSync(repo.run('sh', ['-c', `command -v ${tool}`]).stdout.trim(), world.path('tools', tool));
    const bare = repo.with({ PATH: world.path('tools') });
    assert.match(await push(bare), '1 uncommitted file');
    repo.write({ '.git/gate-hook': repo.read('.git/gate-hook').replace(/^node=.*/m, 'node=/gone') });
    assert.is((await push(bare)) + said(bare, 'checkout', '-b', 'side'), '');
    assert.match(repo.errors(), 'Node was not found');
  }),
);

test(
  'doctor shows when each git hook last fired, and the fix for one that cannot',
  inWorld(async (world) => {
    const { repo } = cloned(world);
    init(repo);
    repo.git('checkout', '-q', '-b', 'side');
    const { stdout } = repo.gate('doctor');
    assert.match(stdout, /git post-checkout\n.*last fired/);
    assert.match(stdout, /git pre-push\n.*not fired yet/);
    repo.git('config', 'core.hooksPath', '.hooks');
    assert.match(repo.gate('doctor').stdout, 'gate-git-hooks/pre-push');
  }),
);

test(
  'pulls and pushes go on for someone who shares all notes without force',
  inWorld(async (world) => {
    const { remote } = sharing(world);
    const repo = world.clone(remote, 'b');
    for (const refspec of ['HEAD', 'refs/notes/*']) repo.git('config', '--add', 'remote.origin.push', refspec);
    repo.git('config', '--add', 'remote.origin.fetch', 'refs/notes/*:refs/notes/*');
    const before = repo.read('.git/config');
    init(repo);
    assert.not.match(init(repo), 'refs/note');
    leaveDebt(repo);
    repo.git('notes', 'add', '-m', 'Reviewed');
    await push(repo);
    assert.is(remote.git('notes', 'show', 'main'), 'Reviewed');
    leaveDebt(repo, 2);
    said(repo, 'pull');
    assert.is(repo.marker().findings[0].count, 2);
    gateOk(repo, 'uninstall');
    assert.is(repo.read('.git/config'), before);
  }),
);

test.run();
