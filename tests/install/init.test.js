import { chmodSync, existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ALL, FILES } from '../agents/hooks.js';
import { Repo } from '../helpers/repo.js';
import { inWorld } from '../helpers/world.js';
import { pathWithoutAgents, snapshot } from './tree.js';

const THEIRS = '{ "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "make lint" }] }] } }';
const homeOf = (world) => new Repo(world, world.home);
const isWired = (repo, name) => existsSync(repo.path(name)) && repo.read(name).includes('gate-hook');

function succeeds(repo, ...args) {
  const { code, stdout, stderr } = repo.gate(...args);
  assert.is(code, 0, stdout + stderr);
  return stdout;
}

function commitAll(repo) {
  repo.git('add', '-A');
  repo.git('commit', '-q', '-m', 'Share');
}

for (const scope of [[], ['--shared'], ['--user']]) {
  test(
    `init ${scope} changes nothing as a dry run or a second time, and uninstall puts every byte back`,
    inWorld((world) => {
      const repo = world.clone(world.remote(), 'my répo');
      repo.worktree('linked');
      const files = {
        '.claude/settings.json': `\ufeff${THEIRS}`,
        '.claude/settings.local.json': '{\r\n\t"permissions": {\r\n\t\t"allow": [ ]\r\n\t}\r\n}',
        '.gemini/settings.json': '// mine\n{\n    "ui": { "theme": "dark" } // why not\n}\n',
        '.cursor/hooks.json': '',
      };
      for (const place of [repo, homeOf(world)]) place.write(files);
      repo.write({ '.git/info/exclude': Buffer.from('caf\xe9\r\n*.tmp', 'latin1') });
      chmodSync(repo.path('.claude/settings.local.json'), 0o600);
      const before = snapshot(world.dir);
      const init = (...flags) => succeeds(repo, 'init', '--agent', ALL, '--govern', ...scope, ...flags);

      assert.match(init('--dry-run'), /^Would change:/);
      assert.equal(snapshot(world.dir), before);
      assert.match(init(), /^Changed:/);
      const wired = snapshot(world.dir);
      assert.is(Object.values(wired).filter((text) => text.includes('$g/gate-hook')).length, scope[0] ? 6 : 11);
      assert.match(init(), /^Nothing to change/);
      succeeds(repo, 'uninstall', '--dry-run');
      assert.equal(snapshot(world.dir), wired);
      succeeds(repo, 'uninstall');
      assert.equal(snapshot(world.dir), before);
      assert.match(succeeds(repo, 'uninstall'), /^Nothing to change/);
    }),
  );
}

test(
  'init dirties no worktree, writes no marker, and leaves the home directory alone',
  inWorld((world) => {
    const repo = world.repo();
    const linked = repo.worktree('linked');
    const home = snapshot(world.home);
    const said = succeeds(linked, 'init', '--agent', ALL);
    for (const one of [repo, linked]) assert.is(one.git('status', '--porcelain'), '');
    assert.ok(Object.values(FILES).every((name) => isWired(repo, name)));
    assert.is(repo.git('for-each-ref', 'refs/notes'), '');
    assert.match(said, /Still to do:[\s\S]*Codex: .*trust them/);
    assert.equal(snapshot(world.home), home);
  }),
);

test(
  'init finds agents by their command, their home or their files, and says so when there is none',
  inWorld((world) => {
    const repo = world.repo().with(pathWithoutAgents(world));
    assert.match(succeeds(repo, 'init'), 'No agent was found');
    symlinkSync('/bin/sh', `${world.bin}/codex`);
    homeOf(world).write({ '.gemini/settings.json': '{}' });
    repo.write({ 'CLAUDE.md': '' });
    succeeds(repo, 'init');
    assert.equal(
      Object.keys(FILES).filter((agent) => isWired(repo, FILES[agent])),
      ['claude', 'codex', 'gemini'],
    );
  }),
);

test(
  'a file that cannot be edited is named, and nothing at all is changed',
  inWorld((world) => {
    const repo = world.repo();
    for (const [content, cause] of [
      ['{\n  "a": 1\n  "b": 2\n}', 'line 3 is not valid JSON'],
      [Buffer.from('\ufeff{}', 'utf16le'), 'not saved as UTF-8'],
      [' '.repeat(2_000_000), 'over the limit of 1 MB'],
    ]) {
      repo.write({ [FILES.gemini]: content });
      const before = snapshot(world.dir);
      const { code, stderr } = repo.gate('init', '--agent', 'claude,gemini');
      assert.is(code, 1);
      assert.match(stderr, `${FILES.gemini}: ${cause}`);
      assert.equal(snapshot(world.dir), before);
    }
  }),
);

test(
  'bad arguments are refused with the cause',
  inWorld((world) => {
    const repo = world.repo();
    assert.match(repo.gate('init', '--agent', 'claude,clod').stderr, 'unknown agent "clod". The agents are claude');
    assert.match(repo.gate('init', '--shared', '--user').stderr, 'one of --shared and --user');
    assert.match(homeOf(world).gate('init').stderr, 'not in a git repository');
    assert.not.ok(existsSync(repo.path('.git/gate-hook')));
  }),
);

test(
  'a committed settings file is left alone unless --shared asks',
  inWorld((world) => {
    const repo = world.repo();
    repo.commit({ [FILES.codex]: THEIRS });
    const { code, stdout } = repo.gate('init', '--agent', 'Codex', '--agent', 'claude');
    assert.is(code, 1);
    assert.match(stdout, /Codex is not set up: .codex\/hooks.json is committed.*--user.*--shared/);
    assert.is(repo.git('status', '--porcelain'), '');
    assert.ok(isWired(repo, FILES.claude));
    assert.match(succeeds(repo, 'init', '--agent', 'codex', '--shared'), 'Commit .codex/hooks.json');
    assert.is(JSON.parse(repo.read(FILES.codex)).hooks.Stop[0].hooks[0].command, 'make lint');
  }),
);

test(
  "a committed link does not lead init out of the worktree, and the user's own link stays a link",
  inWorld((world) => {
    const repo = world.repo();
    homeOf(world).write({ 'dotfiles/settings.json': THEIRS });
    symlinkSync(`${world.home}/dotfiles`, repo.path('.gemini'));
    commitAll(repo);
    mkdirSync(`${world.home}/.claude`);
    symlinkSync('../dotfiles/settings.json', `${world.home}/.claude/settings.json`);
    const before = snapshot(world.home);
    for (const flags of [[], ['--shared']]) assert.is(repo.gate('init', '--agent', 'gemini', ...flags).code, 1);
    assert.equal(snapshot(world.home), before);

    succeeds(repo, 'init', '--agent', 'claude', '--user');
    assert.ok(isWired(homeOf(world), 'dotfiles/settings.json'));
    succeeds(repo, 'uninstall');
    assert.equal(snapshot(world.home), before);
  }),
);

test(
  "--shared shows hidden files, writes no path of this machine, and survives a teammate's uninstall",
  inWorld((world) => {
    const repo = world.repo();
    succeeds(repo, 'init', '--agent', ALL);
    succeeds(repo, 'init', '--agent', ALL, '--shared');
    commitAll(repo);
    assert.is(repo.git('ls-files').split('\n').length, 7);
    const committed = repo.git('show');
    for (const path of [world.dir, process.execPath, 'dist/git-gate']) assert.not.match(committed, path);

    const teammate = world.clone(repo, 'teammate');
    succeeds(teammate, 'init', '--agent', ALL);
    assert.match(succeeds(teammate, 'uninstall'), 'uninstall --shared');
    assert.is(teammate.git('status', '--porcelain', '--ignored'), '');
    succeeds(teammate, 'uninstall', '--shared');
    assert.is(teammate.git('ls-files', '--deleted').split('\n').length, 6);
  }),
);

test(
  "a second repository shares the user's hooks, and its uninstall keeps them",
  inWorld((world) => {
    const [first, second] = [world.repo('first'), world.repo('second')];
    succeeds(first, 'init', '--agent', 'codex', '--user');
    succeeds(second, 'init', '--agent', 'codex');
    assert.not.ok(existsSync(second.path('.codex')));
    assert.match(succeeds(second, 'uninstall'), 'uninstall --user');
    assert.ok(isWired(homeOf(world), FILES.codex));
    succeeds(second, 'uninstall', '--user');
    assert.not.ok(existsSync(`${world.home}/${FILES.codex}`));
  }),
);

test(
  'uninstall keeps the ledger and later edits, also in a moved clone that lost its private directory',
  inWorld((world) => {
    const old = world.repo();
    succeeds(old, 'init', '--agent', ALL);
    old.gate('end');
    old.write({
      [FILES.claude]: JSON.stringify({ ...JSON.parse(old.read(FILES.claude)), model: 'mine' }),
      '.git/info/exclude': `${old.read('.git/info/exclude')}later\n`,
    });
    rmSync(old.path('.git/gate'), { recursive: true });
    renameSync(old.dir, world.path('moved'));
    const repo = new Repo(world, world.path('moved'));
    succeeds(repo, 'uninstall');
    assert.is(repo.read(FILES.claude), '{"model":"mine"}');
    assert.is(repo.git('status', '--porcelain', '--ignored', '-uall'), `?? ${FILES.claude}`);
    assert.match(repo.read('.git/info/exclude'), /[^\n]\nlater\n$/);
    assert.is(repo.notes().length, 1);
  }),
);

test(
  'uninstall does the rest when one file is broken, and finishes once it is mended',
  inWorld((world) => {
    const repo = world.repo();
    const before = snapshot(world.dir);
    succeeds(repo, 'init', '--agent', 'claude,codex');
    const good = repo.read(FILES.codex);
    repo.write({ [FILES.codex]: `${good}}` });
    const { code, stdout } = repo.gate('uninstall');
    assert.is(code, 1);
    assert.match(stdout, /hooks.json: line \d+ is not valid JSON/);
    assert.not.ok(existsSync(repo.path('.claude')));
    repo.write({ [FILES.codex]: good });
    succeeds(repo, 'uninstall');
    assert.equal(snapshot(world.dir), before);
  }),
);

test(
  'a bare clone with worktrees, and a repository with no commits or templates, are wired and unwired',
  inWorld((world) => {
    const bare = world.remote();
    const linked = bare.worktree('linked');
    const empty = world.repo('empty', { commit: false, init: ['--template='] });
    const before = snapshot(world.dir);
    for (const repo of [bare, empty]) succeeds(repo, 'init', '--agent', 'claude,codex');
    for (const repo of [linked, empty]) {
      assert.ok(isWired(repo, FILES.claude) && isWired(repo, FILES.codex));
      assert.is(repo.git('status', '--porcelain'), '');
      succeeds(repo, 'uninstall');
    }
    assert.equal(snapshot(world.dir), before);
  }),
);

test(
  "a repository of dotfiles does not get project hooks in the user's own settings",
  inWorld((world) => {
    const home = homeOf(world);
    home.git('init', '-q');
    assert.match(
      home.gate('init', '--agent', 'codex').stdout,
      'also your own settings file. Run `git gate init --agent codex --user`',
    );
    assert.not.ok(existsSync(home.path(FILES.codex)));
  }),
);

test(
  '--shared says when the file to commit is ignored',
  inWorld((world) => {
    const repo = world.repo();
    repo.commit({ '.gitignore': '.claude/\n' });
    const said = succeeds(repo, 'init', '--agent', 'claude,cursor', '--shared');
    assert.match(said, /settings.json, with `git add --force`.*\n.*hooks.json\.\n/);
  }),
);

test(
  '--no-govern undoes --govern, and uninstall leaves no trace of either',
  inWorld((world) => {
    const repo = world.repo();
    const before = repo.read('.git/config');
    for (const flag of ['--govern', '--no-govern']) succeeds(repo, 'init', '--agent', 'claude', flag);
    assert.is(repo.git('config', 'gate.govern'), 'false');
    succeeds(repo, 'uninstall');
    assert.is(repo.read('.git/config'), before);
  }),
);

test(
  'init notes when it ran, since older work is not debt, and a dry run does not',
  inWorld((world) => {
    const repo = world.repo();
    const stamp = repo.path('.git/gate/fired/gate.init');
    repo.gate('init', '--agent', 'claude', '--dry-run');
    assert.not.ok(existsSync(stamp));
    repo.gate('init', '--agent', 'claude');
    rmSync(stamp);
    assert.match(repo.gate('init', '--agent', 'claude').stdout, 'Nothing to change');
    assert.ok(existsSync(stamp));
  }),
);

test(
  'a .gitignore that un-ignores the hook file keeps init from dirtying the tree',
  inWorld((world) => {
    const repo = world.repo();
    repo.commit({ '.gitignore': '.claude/*\n!.claude/*.json\n' });
    assert.match(repo.gate('init', '--agent', 'claude').stdout, /would dirty the tree.*--user/);
    assert.is(repo.git('status', '--porcelain'), '');
  }),
);

test.run();
