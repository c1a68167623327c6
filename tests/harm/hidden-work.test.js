import { chmodSync, mkdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isPlainIndex } from '../../lib/git/plain-index.ts';
import { eventually, inWorld } from '../helpers/world.js';
import { withoutPrivilege } from './users.js';

const uncommitted = (repo) => repo.json('check').findings.find(({ check }) => check === 'uncommitted')?.items ?? [];

function addSubmodule(parent, source, name) {
  const allowed = ['-c', 'protocol.file.allow=always', 'submodule', '-q'];
  parent.git(...allowed, 'add', source.dir, name);
  parent.git(...allowed, 'update', '--init', '--recursive');
  parent.git('commit', '-qm', `Add ${name}`);
}

test(
  'work in a submodule is seen, whatever is set to hide it',
  inWorld((world) => {
    const [repo, middle] = [world.repo(), world.repo('middle')];
    addSubmodule(middle, world.repo('inner'), 'inner');
    addSubmodule(repo, middle, 'sub');
    repo.git('config', '--global', 'status.showUntrackedFiles', 'no');
    repo.git('-C', 'sub', 'config', 'submodule.inner.ignore', 'all');
    assert.equal(uncommitted(repo), []);
    for (const path of ['sub/new', 'sub/inner/new']) {
      repo.write({ [path]: 'x' });
      assert.equal(uncommitted(repo), ['sub'], path);
      rmSync(repo.path(path));
    }
    repo.git('-C', 'sub', 'update-index', '--assume-unchanged', 'README.md');
    repo.write({ 'sub/README.md': 'edited' });
    assert.equal(uncommitted(repo), ['sub']);

    repo.git('submodule', '-q', 'deinit', '--force', 'sub');
    assert.equal(uncommitted(repo), []);
    repo.write({ 'sub/new': 'x' });
    assert.equal(uncommitted(repo), ['sub'], 'git does not look into a submodule that is not checked out');
  }),
);

test(
  'what git cannot read is never clean',
  inWorld((world) => {
    const repo = world.repo();
    repo.commit({ 'tracked/file': 'x' });
    const finding = () => JSON.parse(withoutPrivilege(repo, 'check', '--json').stdout).findings[0];
    mkdirSync(repo.path('closed'), 0);
    assert.equal(finding()?.items, ['closed']);
    repo.write({ '.git/info/exclude': 'closed' });
    assert.is(finding(), undefined);
    chmodSync(repo.path('tracked'), 0o400);
    assert.ok(finding()?.unknown);
    assert.match(finding().items[0], 'tracked/file');
  }),
);

for (const flag of ['--assume-unchanged', '--skip-worktree']) {
  test(
    `an edit under ${flag} is uncommitted, and the index stays as it is`,
    inWorld((world) => {
      const repo = world.repo();
      repo.commit({ '.gitattributes': '*.txt eol=crlf', 'café/a b.txt': 'one\r\n', 'other.txt': 'one\r\n' });
      repo.git('update-index', flag, 'café/a b.txt', 'other.txt');
      assert.equal(uncommitted(repo), []);
      const index = readFileSync(repo.path('.git/index'));
      repo.write({ 'café/a b.txt': 'two\r\n', new: '' });
      assert.equal(uncommitted(repo), ['café/a b.txt', 'new']);
      assert.equal(readFileSync(repo.path('.git/index')), index);
    }),
  );
}

test(
  'a hidden edit is seen in every form of the index, and the usual form is read without a process',
  inWorld((world) => {
    const forms = [[[]], [['--object-format=sha256']], [[], '--index-version=4'], [[], '--split-index']];
    for (const [index, [init, form]] of forms.entries()) {
      const repo = world.repo(`repo-${index}`, { init });
      repo.commit(Object.fromEntries(Array.from({ length: 9 }, (_, length) => [`a${'x'.repeat(length)}`, ''])));
      assert.ok(isPlainIndex(repo.path('.git')));
      repo.git('update-index', '--assume-unchanged', 'axxxxxxx');
      if (form) repo.git('update-index', form);
      repo.write({ axxxxxxx: 'edited' });
      assert.equal(uncommitted(repo), ['axxxxxxx'], String([init, form]));
    }
  }),
);

test(
  'the files that a sparse checkout leaves out are not deletions, but one under --assume-unchanged is',
  inWorld((world) => {
    const repo = world.repo();
    repo.commit({ 'in/a': 'x', 'out/b': 'x' });
    repo.git('sparse-checkout', 'set', '--sparse-index', 'in');
    assert.equal(uncommitted(repo), []);
    repo.git('update-index', '--assume-unchanged', 'in/a');
    rmSync(repo.path('in/a'));
    assert.equal(uncommitted(repo), ['in/a']);
  }),
);

test(
  'a file system monitor that misses a change is not believed',
  inWorld((world) => {
    const repo = world.repo();
    repo.write({ '../monitor': "#!/bin/sh\nprintf 'token\\0'\n" });
    chmodSync(world.path('monitor'), 0o755);
    repo.git('config', 'core.fsmonitor', world.path('monitor'));
    utimesSync(repo.path('README.md'), 1, 1);
    for (let round = 0; round < 2; round++) repo.git('status');
    repo.write({ 'README.md': 'edited' });
    assert.is(repo.git('status', '--short'), '');
    assert.equal(uncommitted(repo), ['README.md']);
  }),
);

test(
  "settings that make git trust a file's old time, or look at another directory, hide nothing",
  inWorld(async (world) => {
    const repo = world.repo();
    repo.git('config', 'core.trustctime', 'false');
    repo.git('config', 'core.checkStat', 'minimal');
    utimesSync(repo.path('README.md'), 1, 1);
    repo.git('status');
    // Git compares change times in whole seconds.
    const nextSecond = Math.ceil(Date.now() / 1000) * 1000 + 50;
    await eventually(() => Date.now() > nextSecond);
    repo.write({ 'README.md': 'HELLO\n' });
    utimesSync(repo.path('README.md'), 1, 1);
    assert.is(repo.git('status', '--short'), '');
    assert.equal(uncommitted(repo), ['README.md']);

    repo.write({ '../copy/README.md': 'hello\n' });
    repo.git('config', 'core.worktree', world.path('copy'));
    assert.equal(uncommitted(repo), ['README.md']);
  }),
);

// Apple's file systems take only UTF-8 names.
(process.platform === 'linux' ? test : test.skip)(
  'a name that is not UTF-8 hides neither the files of a watched directory nor a lock',
  inWorld((world) => {
    const repo = world.repo();
    const gitgate = '[gate "spool"]\ndirectory = scratch\nmaxSize = 2k\n[gate "jobs"]\nlock = scratch/**/*.lock\n';
    repo.commit({ '.gitgate': gitgate, '.gitignore': 'scratch' });
    const script = `odd=scratch/$(printf 'caf\\351'); mkdir -p "$odd" && head -c 1500 /dev/zero | tee "$odd/a.lock" >"$odd.bin"`;
    assert.is(repo.run('sh', ['-c', script]).code, 0);
    assert.equal(repo.findings(), { spool: 2, jobs: 'unknown' });
  }),
);

test.run();
