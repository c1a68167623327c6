import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Repo } from '../helpers/repo.js';
import { inWorld } from '../helpers/world.js';

const CACHE = '.git/gate/store/cache';

/** The base that the board names, and whether git was asked for the settings. */
function look(repo, env) {
  const { stdout, stderr } = repo.with({ ...env, GIT_GATE_DEBUG: '1' }).gate('status', '--json');
  return { base: JSON.parse(stdout).base, asked: /ran: git .* config -z .*--get-regexp \.,/.test(stderr) };
}

/** Settings are remembered only once their files are a moment old. */
async function remember(repo) {
  await sleep(40);
  look(repo);
  assert.not(look(repo).asked, 'the settings are remembered');
}

function withBranches(world, count) {
  const repo = world.repo();
  for (let number = 1; number <= count; number++) repo.git('branch', `b${number}`);
  repo.gate('end');
  return repo;
}

test(
  'a setting counts at once, whichever file it is put in',
  inWorld(async (world) => {
    const repo = withBranches(world, 8);
    const home = new Repo(world, world.home);
    const base = (name) => `[gate]\nbase = ${name}\n`;
    repo.git('config', '--global', 'include.path', 'not-yet');
    repo.git('config', '--global', `includeIf.gitdir:${repo.dir}/.path`, '~/work/config');
    repo.git('config', 'extensions.worktreeConfig', 'true');
    const changes = [
      (name) => repo.write({ '.gitgate': base(name) }),
      // In place, and of the same size.
      (name) => repo.write({ '.gitgate': base(name) }),
      (name) => home.write({ '.config/git/config': base(name) }),
      (name) => home.write({ 'not-yet': base(name) }),
      (name) => home.write({ 'work/config': base(name) }),
      (name) => repo.git('config', 'gate.base', name),
      (name) => repo.git('config', '--worktree', 'gate.base', name),
    ];
    for (const [index, change] of changes.entries()) {
      await remember(repo);
      change(`b${index + 1}`);
      assert.is(look(repo).base, `b${index + 1}`);
    }
    await remember(repo);
    assert.is(look(repo, { GIT_CONFIG_PARAMETERS: "'gate.base=b8'" }).base, 'b8');
    rmSync(repo.path('.git/config.worktree'));
    assert.is(look(repo).base, 'b6');
  }),
);

test(
  'settings that depend on the branch follow it',
  inWorld(async (world) => {
    const repo = withBranches(world, 2);
    writeFileSync(world.path('on-branch'), '[gate]\nbase = b2\n');
    repo.git('config', 'includeIf.onbranch:b1.path', world.path('on-branch'));
    await sleep(40);
    assert.is(look(repo).base, 'main');
    repo.git('switch', '-q', 'b1');
    assert.is(look(repo).base, 'b2');
  }),
);

test(
  "the user's commands and credentials are not copied, and a command that is planted in the copy does not run",
  inWorld(async (world) => {
    const repo = withBranches(world, 0);
    repo.git('config', '--global', 'http.extraHeader', 'Authorization: secret-one');
    repo.git('config', 'gate.verify', 'npm test');
    await remember(repo);
    const file = repo.path(CACHE, 'settings');
    const copy = JSON.parse(readFileSync(file, 'utf8'));
    copy.settings.user.push({ key: 'gate.planted.command', value: 'echo ran', file: 'nowhere' });
    writeFileSync(file, JSON.stringify(copy));
    assert.equal(repo.findings(), {});

    repo.git('config', '--global', 'gate.notify', 'curl https://example.com/secret-two');
    await sleep(40);
    look(repo);
    assert.is(repo.run('grep', ['-rl', 'secret-', '.git']).stdout, '');
  }),
);

test(
  "a removed worktree's copy goes",
  inWorld(async (world) => {
    const repo = withBranches(world, 0);
    const first = repo.worktree('first');
    await remember(first);
    repo.git('worktree', 'remove', first.dir);
    await remember(repo.worktree('second'));
    assert.equal(repo.run('sh', ['-c', `cd ${CACHE}; ls settings?*`]).stdout, 'settings%20second\n');
  }),
);

test.run();
